import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from pipelines.index.search.highlights.snippet import MATCH_END, MATCH_START, Snippet
from pipelines.index.search.query.limits import MAX_TERMS, limited
from pipelines.index.search.query.words import cjk_coverage
from pipelines.index.search.syntax.intent import content_clauses, is_question
from pipelines.index.search.syntax.parse import QueryError, parse_query
from pipelines.index.search.syntax.paths import parse_path
from pipelines.index.search.syntax.synonyms import Synonyms, with_synonyms
from pipelines.index.search.syntax.terms import Operator, Phrase, Prefix, Word

SYNONYMS = TypeAdapter(Synonyms).validate_python(
    ["holiday, time off", "Café、bistro", "leave, go", "договор, контракт"]
)


def words(*texts):
    return [[Word(text)] for text in texts]


@pytest.mark.parametrize(
    ("query", "clauses"),
    [
        ("  fire\tdrill\n", words("fire", "drill")),
        ('"fire drill" plan', [[Phrase("fire drill")], [Word("plan")]]),
        ("„fire drill“ «fire  exit»", [[Phrase("fire drill")], [Phrase("fire exit")]]),
        ('5" pipe', words("5", "pipe")),
        ("drill, drill?", words("drill")),
        ("(401(k), C++)", words("401(k)", "C++")),
        ("cafe\u0301", words("café")),
        ("half\ud800", words("half")),
        ("エンジンAPI、ＡＢＣ", words("エンジン", "API", "ABC")),
        ('a OR "b c" OR d* e', [[Word("a"), Phrase("b c"), Word("d")], [Word("e")]]),
        ("OR a or b OR", words("OR", "a", "or", "b")),
        ("budg* a*b", [[Prefix("budg")], [Word("a*b")]]),
        ('Type:pdf in:"Team notes"', [[Operator("type", "pdf")], [Operator("in", "Team notes")]]),
        (
            "after:2026-07 before:soon time:12 type:",
            [[Operator("after", "2026-07")], *words("before:soon", "time:12", "type")],
        ),
        ("well-known - x --y", words("well-known", "x", "y")),
    ],
)
def test_a_query_is_a_list_of_clauses(query, clauses):
    parsed = parse_query(query)

    assert ([list(clause.terms) for clause in parsed.clauses], parsed.excluded) == (clauses, ())


def test_a_minus_excludes_any_kind_of_term():
    excluded = parse_query('a -b -"c d" -ef* -type:pdf').excluded

    assert excluded == (Word("b"), Phrase("c d"), Prefix("ef"), Operator("type", "pdf"))


def test_only_an_empty_query_is_refused():
    with pytest.raises(QueryError, match="empty"):
        parse_query(" \n")


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from([*'"“-*:( 語\\/é', "ab", "OR", " OR ", "in:", "after:", "2026"]), min_size=1).map("".join)
)
def test_any_odd_syntax_is_some_query(text):
    query = limited(with_synonyms(parse_query(f"{text}x"), SYNONYMS))

    assert query.clauses or query.excluded
    assert all(term.text.strip() for clause in query.clauses for term in clause.terms)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("holiday policy", False),
        ("the bill of lading", False),
        ("child care war", False),
        ("WHO guidelines", False),
        ("有給休暇申請", False),
        ("how reset vpn", True),
        ("parking permit?", True),
        ("wie beantrage ich Urlaub", True),
        ("quarterly fuel costs by vessel", True),
        ("黑豹队的防守丢了多少分", True),
    ],
)
def test_a_question_is_told_from_keywords(query, expected):
    assert is_question(parse_query(query)) == expected


@pytest.mark.parametrize(
    ("query", "content"),
    [
        ("How do I call IT", "call IT"),
        ("Wann war die Wartung", "Wartung"),
        ("the cold war", "cold war"),
        ("to be or", "to be or"),
    ],
)
def test_function_words_are_those_of_the_querys_own_language(query, content):
    assert " ".join(map(str, content_clauses(parse_query(query)))) == content


@pytest.mark.parametrize(
    ("query", "alternatives"),
    [
        ("Holidays plan", [["Holidays", "time off"], ["plan"]]),
        ("time off form", [["time off", "holiday"], ["form"]]),
        ("cafe OR tea", [["cafe", "tea", "bistro"]]),
        ("договора", [["договора", "контракт"]]),
        ("leaver", [["leaver"]]),
        ('"holiday"', [["holiday"]]),
    ],
)
def test_synonyms_stand_in_for_words_and_runs_of_words_but_not_for_a_phrase(query, alternatives):
    clauses = with_synonyms(parse_query(query), SYNONYMS).clauses

    assert [[term.text for term in clause.alternatives] for clause in clauses] == alternatives


def test_a_long_query_loses_its_synonyms_and_function_words_first():
    query = parse_query(" ".join(["the holiday", *(f"w{number}" for number in range(MAX_TERMS))]))

    clauses = limited(with_synonyms(query, SYNONYMS)).clauses

    assert (len(clauses), clauses[0].alternatives) == (MAX_TERMS, (Word("holiday"),))


@pytest.mark.parametrize("line", ["holiday", "holiday, holiday", "holiday => leave, off"])
def test_a_line_of_synonyms_needs_two_equal_partners(line):
    with pytest.raises(ValidationError, match="two or more"):
        TypeAdapter(Synonyms).validate_python([line])


@pytest.mark.parametrize(
    ("typed", "names", "source"),
    [
        ("HR/a b.txt", ["HR", "a b.txt"], None),
        (r'"\\server\share\HR\a.txt"', ["HR", "a.txt"], None),
        (r"s:\HR\a.txt", ["HR", "a.txt"], None),
        ("handbook:/HR/a.txt", ["HR", "a.txt"], "handbook"),
        ("https://files.example.com/HR/a%20b.txt?x=1", ["HR", "a b.txt"], None),
    ],
)
def test_a_path_is_recognised_however_it_was_copied(typed, names, source):
    assert ((pasted := parse_path(typed)).names, pasted.source) == (names, source)


def test_each_character_may_pair_with_either_neighbour_but_a_loanword_is_whole():
    assert cjk_coverage("休暇申請のフォーム") == [
        ("休暇",),
        ("休暇", "暇申"),
        ("暇申", "申請"),
        ("申請",),
        ("フォーム",),
    ]


def test_marks_become_offsets_and_marks_that_touch_become_one():
    snippet = Snippet.from_marked("a [全][文] b [c]".replace("[", MATCH_START).replace("]", MATCH_END))

    assert snippet == Snippet("a 全文 b c", [(2, 4), (7, 8)])
    assert [piece for piece, is_match in snippet.pieces() if is_match] == ["全文", "c"]
