import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from pipelines.index.search.highlights import MATCH_END, MATCH_START, Snippet
from pipelines.index.search.parse import MAX_WORDS, QueryError, Quoted, format_query, parse_query
from pipelines.index.search.synonyms import Synonyms, with_synonyms

SYNONYMS = TypeAdapter(Synonyms).validate_python(["holiday, time off", "Café、bistro"])


@pytest.mark.parametrize(
    ("query", "terms"),
    [
        ("  fire\tdrill\n", ["fire", "drill"]),
        ('"fire drill" plan', ["fire drill", "plan"]),
        ("„fire drill“ “fire exit”", ["fire drill", "fire exit"]),
        ('5" pipe', ['5"', "pipe"]),
        ("drill drill", ["drill"]),
        ("cafe\u0301", ["café"]),
        ("half\ud800", ["half?"]),
    ],
)
def test_a_query_is_words_and_phrases(query, terms):
    assert parse_query(query) == terms


@pytest.mark.parametrize(
    ("query", "cause"), [(" ", "empty"), ("a " * (MAX_WORDS + 1), "at most"), ("語" * (MAX_WORDS + 1), "at most")]
)
def test_an_empty_or_endless_query_is_refused(query, cause):
    with pytest.raises(QueryError, match=cause):
        parse_query(query)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(
    st.lists(
        st.text("abé語-", min_size=1, max_size=3) | st.text("ab ", min_size=1, max_size=4).map(Quoted),
        min_size=1,
        max_size=8,
        unique=True,
    )
)
def test_terms_that_are_written_out_parse_as_themselves(terms):
    parsed = parse_query(format_query(terms))

    assert (parsed, list(map(type, parsed))) == (terms, list(map(type, terms)))


@pytest.mark.parametrize(
    ("query", "concepts"),
    [
        ("Holiday plan", [["Holiday", "time off"], ["plan"]]),
        ("time off form", [["time off", "holiday"], ["form"]]),
        ("cafe", [["cafe", "bistro"]]),
        ('"holiday"', [["holiday"]]),
    ],
)
def test_synonyms_stand_in_for_words_and_runs_of_words_but_not_for_a_phrase(query, concepts):
    assert list(with_synonyms(parse_query(query), SYNONYMS)) == concepts


def test_synonyms_never_take_a_query_past_its_limit():
    terms = ["holiday", *(f"w{number}" for number in range(MAX_WORDS - 2))]

    assert next(with_synonyms(terms, SYNONYMS)) == ["holiday"]


@pytest.mark.parametrize("line", ["holiday", "holiday, holiday", "holiday => leave, off"])
def test_a_line_of_synonyms_needs_two_equal_partners(line):
    with pytest.raises(ValidationError, match="two or more"):
        TypeAdapter(Synonyms).validate_python([line])


def test_marks_become_offsets_and_marks_that_touch_become_one():
    snippet = Snippet.from_marked("a [全][文] b [c]".replace("[", MATCH_START).replace("]", MATCH_END))

    assert snippet == Snippet("a 全文 b c", [(2, 4), (7, 8)])
    assert [piece for piece, is_match in snippet.pieces() if is_match] == ["全文", "c"]
