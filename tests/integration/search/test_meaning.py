"""Search by meaning, on the real model."""

import json
import random
import statistics

import lxml.html
import pytest

from benchmarks.relevance import COLLECTIONS, ndcg
from pipelines.index.search.facets import Filters
from pipelines.index.search.meaning.neighbours import NEIGHBOURS
from tests.support.rig import OPERATOR
from tests.support.services.embeddings_server import HOLIDAY, MILEAGE, MODEL, PETROL, VACATION

pytestmark = pytest.mark.xdist_group("meaning")  # They share one index.

ROUTINE = [
    "The committee reviewed the maintenance schedule for warehouse {}.",
    "Stock in aisle {} is counted monthly and differences are reported.",
    "Meeting room {} is booked through the shared calendar.",
    "The network upgrade reaches floor {} in the third phase.",
]


def routine(count, seed=0):
    choose = random.Random(seed).choice
    return " ".join(choose(ROUTINE).format(number) for number in range(count))


FILES = {
    "/HR/handbook.txt": f"Handbook\n\n{routine(300)} {VACATION} {routine(5, 1)}",
    "/Finance/travel.txt": MILEAGE,
    "/Finance/travel.html": "<html><p>Fuel for company cars is paid with the fleet card.</p></html>",
    "/Events/party.txt": "The Christmas party starts at six in the canteen, with music and a buffet.",
    "/IT/laptops.txt": "If your laptop is stolen, phone the helpdesk at once so that it can be wiped.",
    "/IT/mobiles.txt": "Mobile telephones and smartphones for making calls.",
    "/HR/benefits.txt": "\n".join([*(one.format("two")[:-1] for one in ROUTINE), "Private dental cover"]),
    "/Photos/holiday snaps.png": "",
    "/IT/door.txt": "The shaft of the lift is behind the door with the red sign on it.",
    "/Scans/Annual leave request form signed.pdf": "",
    "/HR/leave.txt": "A request for annual leave must be approved by a manager.",
    **{
        f"/Invoices/{number}.txt": f"Invoice INV-{number} for consulting services, payable by {name} within 30 days."
        for number, name in enumerate(["Okonkwo", "Okafor", "Nakamura", "Lindqvist"], 4810)
    },
}
CONFIG = {"semantic": {"model": MODEL}}


@pytest.fixture(scope="module", autouse=True)
def embedded(share):
    assert share.embed() == {"ok": len(FILES) - 2}


def test_a_question_finds_its_answer_deep_in_a_long_file_and_shows_that_passage(share):
    first, *_ = share.find(HOLIDAY).hits  # It outranks even the picture that has "holiday" in its name.

    assert (first.file.path, first.snippets[0].marked_texts()) == ("/HR/handbook.txt", [VACATION])
    assert share.texts()["/HR/handbook.txt"][slice(*first.passage)] == VACATION


def test_an_item_of_a_list_is_found(share):
    assert share.find("dentist").hits[0].snippets[0].marked_texts() == ["Private dental cover"]


def test_the_copies_of_a_file_that_echoes_the_question_do_not_hide_the_answer(rig, folder):
    rig.config |= CONFIG
    rig.add(folder).write("/handbook.html", f"<html><p>{VACATION}</p></html>".encode())
    for number in range(NEIGHBOURS + 1):
        folder.write(f"/{number}.txt", b"Your holiday entitlement is set out in the staff handbook.")
    rig.sync()
    rig.embed()

    for filters in (Filters(), Filters({"type": "web"})):
        assert rig.ranking(HOLIDAY, filters=filters)[-1] == "/handbook.html"


def test_the_page_shows_the_passage_and_its_link_marks_it_in_the_text(share):
    def page(url, **query):
        return lxml.html.fromstring(share.browser().get(url, query_string=query or None, headers=OPERATOR).text)

    hit = page("/", q=HOLIDAY).find_class("hit")[0]

    assert VACATION in hit.text_content()
    assert "Found by meaning" in hit.text_content()
    assert page(hit.xpath("string(.//h2/a/@href)")).xpath("//article//mark/text()") == [VACATION]


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("INV-4811", "/Invoices/4811.txt"),
        ("who has to pay invoice INV-4812", "/Invoices/4812.txt"),
        ("Okafor", "/Invoices/4811.txt"),
        ("consulting invoice for Okonkwo", "/Invoices/4810.txt"),
        ("Annual leave request form signed", "/Scans/Annual leave request form signed.pdf"),
        ("phone", "/IT/laptops.txt"),
    ],
)
def test_exact_names_numbers_and_keywords_are_still_first(share, query, path):
    assert share.ranking(query)[0] == path


@pytest.mark.parametrize(
    "query", ["xqzvbn", "flurble wozzle", "what is a grumblewort snazzle", "Szczepanski", "penguins", "*"]
)
def test_nonsense_still_finds_nothing(share, query):
    assert share.ranking(query) == []


def test_a_number_that_no_file_has_is_not_like_other_numbers(share):
    assert share.ranking("4899") == share.ranking("INV-4899") == []
    hits = share.find("who has to pay the consultants for 4899").hits
    assert {tuple(hit.notably_missing) for hit in hits if hit.passage} == {("4899",)}


def test_a_real_word_is_not_corrected_if_a_file_says_the_same_and_a_typo_is(share):
    real, typo = share.find("theft"), share.find("lapptop stolen")

    assert (real.is_corrected, real.hits[0].file.path) == (False, "/IT/laptops.txt")
    assert (typo.suggestion, typo.hits[0].file.path) == ("laptop stolen", "/IT/laptops.txt")


@pytest.mark.parametrize(
    ("query", "options", "names"),
    [
        (PETROL, {}, {"travel.txt", "travel.html"}),
        (PETROL, {"sort": "date"}, {"travel.txt", "travel.html"}),
        (PETROL, {"strict": True}, set()),
        (PETROL, {"filters": Filters({"type": "web"})}, {"travel.html"}),
        (PETROL, {"filters": Filters(folder="/HR")}, set()),
        (f"{PETROL} type:html", {}, {"travel.html"}),
        (f"{PETROL} -fleet", {}, {"travel.txt"}),
        (f'{PETROL} "45 pence"', {}, {"travel.txt"}),
        (f"{PETROL} before:2001-01-01", {}, set()),
    ],
)
def test_filters_and_operators_still_hold(share, query, options, names):
    assert {hit.file.name for hit in share.find(query, **options).hits} == names


def test_the_counts_and_pages_cover_files_found_by_meaning(share):
    def ask(**more):
        return share.browser().get("/api/search", query_string={"q": PETROL, **more}, headers=OPERATOR).json

    first, second = ask(size=1), ask(size=1, page=2)

    assert (first["total"], first["filters"]["type"]) == (2, {"text": 1, "web": 1})
    assert ask(type="web")["filters"]["type"] == {"text": 1, "web": 1}
    assert {page["hits"][0]["name"] for page in (first, second)} == {"travel.txt", "travel.html"}


def test_the_longest_query_stays_within_the_clusters_limits(share):
    words = " ".join(f"{word}{suffix}" for word in VACATION.split() for suffix in "abcdefghijk")

    assert share.ranking(f"vacation {words} -party type:txt")[0] == "/HR/handbook.txt"


def test_an_english_model_does_no_harm_to_russian(rig, folder):
    if not COLLECTIONS.is_dir():
        pytest.skip("the test collections are absent: set DOCFERRY_RELEVANCE to their folder")
    collection = json.loads((COLLECTIONS / "xquad-ru.json").read_bytes())
    documents = dict(list(collection["documents"].items())[:30])
    for id_, text in documents.items():
        folder.write(f"/{id_}.txt", text[:600].encode())
    queries = [query for query in collection["queries"] if str(query["relevant"][0]) in documents][::2]
    rig.add(folder)

    def score():
        rankings = ((rig.ranking(query["text"]), query["relevant"]) for query in queries)
        return statistics.mean(ndcg(found, {f"/{id_}.txt" for id_ in relevant}) for found, relevant in rankings)

    rig.config |= CONFIG
    rig.sync()
    by_words = score()
    rig.embed()

    assert score() >= 0.97 * by_words > 0.5
