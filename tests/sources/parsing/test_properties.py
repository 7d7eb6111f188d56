import json
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sources.parsing.properties import parse_properties, stored_properties

TEXTS = st.lists(
    st.sampled_from([*'@. 1"\0\n\ud800', "a@b.cd", "%40", "x" * 45, "y" * 190])
    | st.text(max_size=2),
    max_size=6,
).map("".join)
VALUES = TEXTS | st.none() | st.booleans() | st.integers() | st.floats() | st.just([1])


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ('{"b": true, "a": 3, "C": 1.5}', [("C", "1.5"), ("a", "3"), ("b", "true")]),
        ('{"a": null, "b": [], "c": {"d": 1}, "e": " ", "": 1, "f": NaN, "g": 0}', [("g", "0")]),
        ('{"an@shop.example": "by an@shop.example"}', [("[email]", "by [email]")]),
        (r'{" a\u0000b": "c\nd\ud800"}', [("a b", "c d\ufffd")]),
        pytest.param(json.dumps({"n" * 51: "v" * 201}), [("n" * 50, "v" * 200)], id="long"),
        pytest.param(
            json.dumps({f"{n:02}": 1 for n in reversed(range(21))}),
            [(f"{n:02}", "1") for n in range(20)],
            id="many",
        ),
        pytest.param(json.dumps({"a": "v" * 16_000}), [], id="huge"),
        pytest.param('{"a":' * 3_000, [], id="deep"),
        *((text, []) for text in (None, "", "plan=pro", "[1]", '"a"', '{"a": 1')),
    ],
)
def test_what_a_text_counts_as(text, pairs):
    assert parse_properties(text) == pairs


@given(st.dictionaries(TEXTS, VALUES, max_size=4))
@example({"a": "a@b.cd1e@f.gh"})
def test_what_is_stored_counts_as_what_was_sent(sent):
    pairs, text = parse_properties(json.dumps(sent)), stored_properties(sent)
    assert parse_properties(text) == pairs
    assert stored_properties(text) == text
    characters = "".join(name + value for name, value in pairs)
    assert not {"Cc", "Cs"} & set(map(unicodedata.category, characters))


def test_the_largest_properties_that_are_stored_still_count():
    largest = {f"{n:02}".ljust(50, '"'): '"' * 200 for n in range(20)}
    assert dict(parse_properties(stored_properties(largest))) == largest
