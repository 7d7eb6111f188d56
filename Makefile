PYTHON ?= python3
PORT ?= 8000
# More extras for .venv, such as EXTRAS="mysql postgres lint".
EXTRAS ?=

BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python -r pyproject.toml
installed = $(addprefix .venv/has-,base $(1) $(EXTRAS))

.PHONY: demo test bench lint venv

demo: $(call installed)
	$(BIN)/python manage.py demo --port $(PORT)

test: $(call installed,test)
	$(BIN)/python -m pytest $(ARGS)

bench: $(call installed,test)
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(call installed,test lint)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

venv: $(call installed)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Daytally needs Python 3.11 or newer. Name it: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/has-base: pyproject.toml | $(BIN)/uv
	$(INSTALL)
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/uv
	$(INSTALL) --extra $*
	@touch $@
