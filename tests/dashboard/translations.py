"""Updates the Vietnamese catalog from the source, and compiles it. It needs no gettext tools."""

from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, mofile, pofile
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.utils.translation.template import templatize

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "dashboard/locale/vi/LC_MESSAGES/django.po"
COMPILED = SOURCE.with_suffix(".mo")
_FOLDERS = ["appenders", "config", "dashboard", "sources", "stats", "templates"]
_KEYWORDS = DEFAULT_KEYWORDS | {f"{name}_lazy": spec for name, spec in DEFAULT_KEYWORDS.items()}


def page_text():
    found = Catalog()
    for path in sorted(path for folder in _FOLDERS for path in (ROOT / folder).rglob("*.*")):
        if path.suffix in (".py", ".html"):
            code = path.read_text(encoding="utf-8")
            if path.suffix == ".html":
                code = "\n".join(line.strip() for line in templatize(code).splitlines())
            for _, text, _, context in extract("python", BytesIO(code.encode()), _KEYWORDS):
                found.add(text, context=context)
    return found


def catalog():
    with SOURCE.open("rb") as file:
        return pofile.read_po(file)


def untranslated(messages):
    return [m.id for m in messages if m.id and (m.fuzzy or not all(strings(m.string)))]


def strings(text):
    return list(text) if isinstance(text, tuple | list) else [text]


if __name__ == "__main__":
    updated = catalog()
    updated.update(page_text(), no_fuzzy_matching=True, update_creation_date=False)
    with SOURCE.open("wb") as source, COMPILED.open("wb") as compiled:
        pofile.write_po(source, updated, width=100, sort_output=True, ignore_obsolete=True)
        mofile.write_mo(compiled, updated)
    print(*untranslated(updated), sep="\n")
