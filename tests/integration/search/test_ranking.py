"""Which files a query shows, and in what order."""

import pytest

pytestmark = pytest.mark.xdist_group("ranking")  # They share one index.

FILLER = "Every vessel keeps a log of its engines, lights and lines. "
FILES = {
    "/vpn.txt": "To reset your VPN password, open the portal.",
    "/manual.txt": FILLER * 200 + "How do I reset my radio? Ask about the password of the VPN. " + FILLER * 200,
    "/holiday.txt": "Our holiday policy gives four weeks.",
    "/travel.txt": "The travel policy. This policy replaces the old policy.",
    "/drill.txt": "The safety drill is on Monday.",
    "/tools.txt": "A drill and a saw.",
    "/hotel.txt": "Accommodation is booked by the office.",
    "/leave.txt": "Ask for your vacations in writing.",
    "/off.txt": "Taking time off needs a form.",
    "/Harbour/dues.txt": "fees",
    "/forecast notes.txt": "Dues are mentioned here.",
    "/titled.html": "<html><title>Lifeboats</title><p>They are checked every week by two of the crew.",
    "/mention.html": "<html><title>Weekly</title><p>The lifeboats are checked by two of the crew.",
    "/menu-2019.txt": "Canteen menu: soup and bread",
    "/menu-2026.txt": "Canteen menu: stew and bread",
    "/menu-2022.txt": "Canteen menu: fish and bread",
    "/zh.txt": "年假需要提前申请。",
    "/passage.txt": " ".join(f"word{number}" for number in range(3000)),
}
CHANGED = {"/menu-2019.txt": "2019-05-01", "/menu-2022.txt": "2022-05-01", "/menu-2026.txt": "2026-05-01"}
CONFIG = {"synonyms": ["annual leave, vacation, time off", "Kündigung, drill"]}


def shown(share, query, **options):
    return [(hit.file.path, hit.missing) for hit in share.find(query, **options).hits]


@pytest.mark.parametrize("email", [None, "ann@example.com"])
def test_a_question_finds_the_short_file_that_answers_before_a_manual_with_every_word(share, email):
    assert shown(share, "how do I reset my VPN password", email=email) == [("/vpn.txt", []), ("/manual.txt", [])]


@pytest.mark.parametrize("query", ["holiday policy", "the holiday policy"])
def test_a_few_keywords_must_all_match(share, query):
    assert shown(share, query) == [("/holiday.txt", [])]


def test_keywords_that_no_file_has_together_give_partial_matches_that_say_what_they_lack(share):
    assert sorted(shown(share, "holiday Monday")) == [("/drill.txt", ["holiday"]), ("/holiday.txt", ["Monday"])]
    assert shown(share, "holiday Monday", strict=True) == []


def test_a_question_without_spaces_says_which_of_its_characters_a_file_lacks(share):
    assert shown(share, "怎样申请年假？") == [("/zh.txt", ["怎样"])]


@pytest.mark.parametrize("query", ["xyzzy", "how do I xyzzy my plugh?", "*", "?", '"', "\\", "(", "/.*/", "{{x}}"])
def test_nonsense_finds_nothing(share, query):
    assert shown(share, query) == []


def test_a_name_or_a_title_ranks_above_a_mention(share):
    assert share.search("dues") == ["/Harbour/dues.txt", "/forecast notes.txt"]
    assert share.search("lifeboats") == ["/titled.html", "/mention.html"]


def test_among_equals_the_newer_file_wins(share):
    assert share.search("canteen") == ["/menu-2026.txt", "/menu-2022.txt", "/menu-2019.txt"]


@pytest.mark.parametrize(
    ("typed", "meant", "path"),
    [
        ("safty drill", "safety drill", "/drill.txt"),
        ("holiday polcy", "holiday policy", "/holiday.txt"),
        ("acommodation?", "accommodation", "/hotel.txt"),
        ("safty drill xyzzy", "safety drill xyzzy", "/drill.txt"),
        ("what is the acommodation", "what is the accommodation", "/hotel.txt"),
        ("polcy -travel type:txt", "policy type:txt -travel", "/holiday.txt"),
    ],
)
def test_a_typo_shows_the_corrected_results_and_says_so_unless_the_search_is_strict(share, typed, meant, path):
    results = share.find(typed)

    assert (results.suggestion, results.is_corrected, results.hits[0].file.path) == (meant, True, path)
    assert share.search(typed) == []


@pytest.mark.parametrize("query", ["vacation", "vacations", "annual leaves", "Time off"])
def test_synonyms_match_inflected_forms_on_both_sides(share, query):
    assert sorted(share.search(query)) == ["/leave.txt", "/off.txt"]


def test_a_synonym_in_another_language_matches_its_inflected_form_and_none_applies_to_a_phrase(share):
    assert (sorted(share.search("Kündigungen")), share.search('"annual leave"')) == (["/drill.txt", "/tools.txt"], [])


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("email", [None, "ann@example.com"])
@pytest.mark.parametrize("words", [20, 26, 60, 3000])
def test_a_long_pasted_passage_is_searched(share, words, email, strict):
    passage = " ".join(FILES["/passage.txt"].split()[:words])

    assert shown(share, passage, email=email, strict=strict) == [("/passage.txt", [])]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    "terms",
    [
        *(["".join(chr(0x4E00 + n) for n in range(length))] for length in (25, 26, 5000)),
        *([f"Long-{chr(0x4E0 + n)}wordWith-parts" for n in range(count)] for count in (25, 26, 500)),
        ["ลูกค้าทุกวัน" * 500],
        *(
            [f"{stem}{a}{b}" for a in "bcdfghjklm" for b in "bcdfghjklm"][:count]
            for count in (14, 18, 22, 26, 40, 100)
            for stem in ("Zuegelverordnung", "zzYyy-xxxxx", "щщщщщ")
        ),
        [f'title:{"鬱" * 199} "{"鬱" * 1500}"'],
        ["x" * 50_000],
        ["zzzzz×yyyyy"],
        [f'"{"a b " * 3000}"'],
        [f"ab{n}* OR -cd{n} in:e{n} title:f-{n} owner:g{n}" for n in range(300)],
    ],
)
def test_no_query_is_too_large_for_the_cluster(share, terms, strict):
    assert shown(share, " ".join(terms), email="ann@example.com", strict=strict) == []
