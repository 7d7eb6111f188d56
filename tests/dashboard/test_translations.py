"""When one of these fails, run `python -m tests.dashboard.translations`."""

import re

import pytest
from babel.messages.mofile import read_mo

from tests.dashboard.translations import COMPILED, catalog, page_text, strings, untranslated

pytestmark = pytest.mark.any_database


def test_the_catalog_has_exactly_the_text_of_the_pages():
    assert {(m.context, m.id) for m in catalog() if m.id} == {
        (m.context, m.id) for m in page_text() if m.id
    }


def test_every_text_is_translated():
    assert untranslated(catalog()) == []


def test_a_translation_keeps_its_placeholders_and_markup():
    def parts(text):
        return sorted(re.findall(r"%\(\w+\)\w|%\w|%%|\{\w*\}|<[^>]+>", strings(text)[-1]))

    assert [m.id for m in catalog() if m.id and parts(m.id) != parts(m.string)] == []


def test_the_compiled_catalog_is_current():
    def texts(messages):
        return {(strings(m.id)[0], *strings(m.string)) for m in messages if m.id}

    with COMPILED.open("rb") as compiled:
        assert texts(read_mo(compiled)) == texts(catalog())
