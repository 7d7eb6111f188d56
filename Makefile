PYTHON ?= python3
PORT ?= 8000
# Test processes. The slow tests wait for real servers, so theirs may exceed the cores.
test: JOBS ?= auto
test-slow: JOBS ?= 3
# A further condition on the tests' markers, such as ONLY="not any_database".
ONLY ?=
# More extras for .venv, such as EXTRAS="mysql postgres lint".
EXTRAS ?=

BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r pyproject.toml
PYTEST = $(BIN)/python -m pytest --numprocesses=$(JOBS) --dist=worksteal
DRIVER := $(if $(filter mysql% mariadb%,$(DATABASE_URL)),mysql) $(if $(filter postgres%,$(DATABASE_URL)),postgres)
installed = $(addprefix .venv/has-,base $(1) $(DRIVER) $(EXTRAS))

.PHONY: demo test test-slow bench lint venv

demo: .venv/has-base
	$(BIN)/python manage.py demo --port $(PORT)

test: $(call installed,test)
	$(PYTEST) -m "not slow$(if $(ONLY), and $(ONLY))" $(ARGS)

test-slow: $(call installed,test)
	$(PYTEST) -m "slow$(if $(ONLY), and $(ONLY))" $(ARGS)

bench: $(call installed,test bench)
	@$(MAKE) --silent .venv/has-mysql 2>/dev/null || echo "The MySQL driver does not build here: see docs/deploying.md."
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
