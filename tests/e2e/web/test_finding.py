"""What helps people to the right hit: names, suggestions, filters, pins, weights and their own time zone."""

import os
from datetime import UTC, datetime

import lxml.html
import openapi_spec_validator
import pytest
from jsonschema import Draft202012Validator

from tests.support.rig import OPERATOR
from tests.support.server import Reply

ANN, BOB = "ann@example.com", "bob@example.com"

pytestmark = pytest.mark.usefixtures("with_oidc")


@pytest.fixture
def share(rig, folder):
    return rig.add(folder, readers=["anyone"])


def names(answer):
    return [hit["name"] for hit in answer["hits"]]


def texts(page, path):
    return [element.text_content().strip() for element in lxml.html.fromstring(page.text).xpath(path)]


def test_a_hit_shows_its_name_with_the_match_marked(rig, share, get):
    share.write("/Bills/INV-2026-0417 Acme.txt", b"Invoice\n\nFor paint")
    share.write("/Bills/YearlyBudget.txt", b"Figures\n\nFor paint")
    rig.sync()

    for query, marked in {"acme": "Acme", "INV20260417": "INV-2026-0417", "udge": "udge"}.items():
        assert texts(get("/", ANN, q=query), "//*[@class='name']//mark") == [marked]
    assert sorted(texts(get("/", ANN, q="paint"), "//*[@class='name']")) == [
        "INV-2026-0417 Acme.txt",
        "YearlyBudget.txt",
    ]


def test_suggestions_come_from_the_titles_and_names_of_what_one_may_read(rig, drive, get):
    drive.write("/Open/leave.txt", b"Holiday policy\n\nHolograms")
    drive.write("/Open/YearlyBudget.html", "<html><title>有給休暇の申請</title><meta charset=utf-8>".encode())
    drive.write("/Closed/Holding sale.txt", b"x")
    drive.share("/Open", ANN)
    drive.share("/Closed", BOB)
    rig.add(drive)
    rig.sync()

    def suggested(typed, email=ANN, **filters):
        return [one["name"] for one in get("/api/suggest", email, q=typed, **filters).json["suggestions"]]

    assert (suggested("hol"), suggested("hol", BOB)) == (["leave.txt"], ["Holding sale.txt"])
    assert suggested("Holiday pol") == suggested("lea") == suggested("leave.t") == ["leave.txt"]
    assert suggested("budg") == suggested("休暇") == ["YearlyBudget.html"]
    assert suggested("hol", type="web") == []
    for typed in ("holog", "h", "", '"*(', "語" * 60, "ab " * 5000):
        assert suggested(typed) == []


def test_a_correction_keeps_to_the_filters(rig, share, ask):
    share.write("/a.txt", b"The safety drill")
    share.write("/b.html", b"<html><p>Some salty soup")
    rig.sync()

    for strict in (0, 1):
        meant = [ask(q="safty", type=kind, strict=strict)["did_you_mean"] for kind in ("text", "web", "pdf")]
        assert meant == ["safety", "salty", None]


def test_a_folder_in_a_hit_narrows_the_search_to_it(rig, share, get, ask):
    for number, path in enumerate(('/HR/"Old" & \\new/Deep/a.txt', "/HR/b.txt", "/Sales/HR/c.txt")):
        share.write(path, f"words {number}".encode())
    rig.sync()

    (link,) = lxml.html.fromstring(get("/", ANN, q="words").text).xpath("""//a[.='"Old" & \\new']/@href""")

    assert texts(rig.browser(ANN).get(link), "//*[@class='name']") == ["a.txt"]
    assert sorted(names(ask(ANN, q="words", folder="/HR"))) == ["a.txt", "b.txt"]


def test_every_owner_can_be_chosen(push, get, ask, monkeypatch):
    push(*({"body": f"words {number}", "created_by": f"Owner {number}"} for number in range(50)))

    assert len(ask(ANN)["filters"]["owner"]) == len(texts(get("/", ANN), "//*[@aria-label='Owner']//li")) == 50
    monkeypatch.setattr("pipelines.index.search.facets.MAX_CHOICES", 20)
    assert "all=owner" in get("/", ANN).text
    assert len(ask(ANN, all="owner")["filters"]["owner"]) == 50


def test_mapped_and_pushed_fields_are_filters_and_give_snippets(rig, share, push, get, ask):
    rig.config["extraction"] = {"fields": {"team": "team", "code": {"property": "code", "stored": False}}}
    share.write("/a.html", b"<html><meta name=team content='Harbour pilots'><meta name=code content=zebra><p>words")
    rig.sync()
    push(
        {
            "title": "One",
            "body": "words 1",
            "team": ["Sales", "Support"],
            "rank": 4711,
            "notes": "long " * 300_000 + "end",
        },
        {"title": "Closed", "body": "words 2", "team": "Board", "_allow_permissions": ["board"]},
    )

    assert ask(ANN)["filters"]["fields.team"] == {"Harbour pilots": 1, "Sales": 1, "Support": 1}
    assert texts(get("/", ANN), "//section/h2")[-2:] == ["Rank", "Team"]
    assert names(ask(ANN, **{"fields.team": "Sales", "fields.rank": 4711})) == ["One"]
    for query, field in {"pilot": "team", "support": "team", "4711": "rank", "end": "notes"}.items():
        snippet = ask(ANN, q=query)["hits"][0]["snippets"][0]
        assert snippet.get("field") == field
        assert query in snippet["text"][slice(*snippet["matches"][0])].lower()
    assert "Team: Harbour pilots" in texts(get("/", ANN, q="pilots"), "//*[@class='snippet']")
    assert "team: Harbour pilots" in rig.run("search", "pilots").stdout
    unstored = ask(ANN, q="zebra")
    assert (names(unstored), "zebra" in str(unstored)) == (["a.html"], False)


def test_a_pinned_file_comes_first_for_those_who_may_read_it(rig, drive, ask):
    drive.write("/HR/Règles.txt", b"Four weeks of leave")
    drive.write("/holiday.txt", b"holiday holiday snaps")
    drive.write("/time.txt", b"What time it is")
    for path, people in {"/HR": [ANN], "/holiday.txt": [ANN, BOB], "/time.txt": [ANN]}.items():
        for email in people:
            drive.share(path, email)
    rig.add(drive)
    rig.config["pins"] = [
        {"queries": "holiday, Time off, PTO", "file": "files:/hr/Règles.txt"},
        {"queries": "lost", "file": "files:/gone.txt"},
    ]
    rig.sync()

    assert names(ask(ANN, q=" Holiday? ")) == names(ask(ANN, q="holidya")) == ["Règles.txt", "holiday.txt"]
    assert [names(ask(ANN, q=query))[0] for query in ("holidays", "time-off", "time -off")] == [
        *["Règles.txt"] * 2,
        "time.txt",
    ]
    assert [hit["pinned"] for hit in ask(ANN, q="holiday")["hits"]] == [True, False]
    assert names(ask(ANN, q="time off")) == ["Règles.txt", "time.txt"], "it hides no partial match"
    assert (names(ask(ANN, q="pto")), ask(BOB, q="pto")["total"]) == (["Règles.txt"], 0)
    for others in ({"strict": 1}, {"sort": "date"}, {"q": "holiday snaps"}, {"email": BOB}):
        assert names(ask(**{"email": ANN, "q": "holiday"} | others)) == ["holiday.txt"]
    assert ask(ANN, q="holiday", type="pdf")["total"] == 0
    assert "warn The pinned file files:/gone.txt is not in the index" in rig.run("check").stdout


def test_a_source_can_be_weighted_up_or_down(rig, share, push, ask):
    share.write("/a.txt", b"Notes\n\nThe harbour tariff")
    rig.sync()
    push({"title": "Notes", "body": "The harbour dues"})

    for weight, order in {4: ["files", "wiki"], 0.25: ["wiki", "files"]}.items():
        rig.config["sources"]["files"]["weight"] = weight
        assert [hit["source"] for hit in ask(q="harbour")["hits"]] == order


def test_days_are_in_the_persons_time_zone(rig, share, ask):
    share.write("/a.txt", b"words")
    moment = datetime(2026, 7, 30, 20, tzinfo=UTC).timestamp()
    os.utime(share.find("/a.txt"), (moment, moment))
    rig.sync()
    browser = rig.browser(ANN)

    for zone, day in {"Asia/Tokyo": 31, "UTC": 30, "No/Where": 30}.items():
        browser.set_cookie("docferry_tz", zone)
        assert texts(browser.get(f"/?since=2026-07-{day}&until=2026-07-{day}"), "//li/time") == [f"{day} Jul 2026"]
        assert bool(texts(browser.get("/?q=after:2026-07-31"), "//li/time")) == (day == 31)
    assert [ask(since="2026-07-31", **zone)["total"] for zone in ({}, {"tz": "Asia/Tokyo"})] == [0, 1]
    assert ask(since="0001-01-01", until="9999-12-31", tz="Asia/Tokyo")["total"] == 1


def test_reversed_dates_get_a_hint(rig, share, get):
    share.write("/a.txt", b"words")
    rig.sync()

    page = get("/", ANN, q="words", since="2999-01-01", until="2001-01-01")

    (link,) = lxml.html.fromstring(page.text).xpath("//*[@class='meant']/a/@href")
    assert "The first date is after the last" in page.text
    assert texts(rig.browser(ANN).get(link), "//h1") == ["1 result"]
    assert "The first date is after the last" in get("/", ANN, q="after:2999 before:2001").text


@pytest.mark.proxy("cluster")
def test_an_error_page_keeps_the_box_and_the_query(rig, share):
    def form(path):
        page = lxml.html.fromstring(browser.get(path).text)
        return dict(page.xpath("//form[@role='search']")[0].form_values())

    browser = rig.browser(ANN)
    assert form("/?q=words&since=soon") == form("/document?q=words&source=files&id=x") == {"q": "words"}
    assert form("/?q=words&since=soon&tz=Nowhere&type=pdf") == {"q": "words", "type": "pdf"}
    rig.cluster.fail("", Reply(500, {"error": "down"}))
    assert form("/?q=words&type=pdf") == {"q": "words", "type": "pdf"}


def test_a_processor_that_changes_the_type_of_a_field_breaks_no_page(rig, share, get):
    for field, value in {"title": 2026, "name": ["a", "words"], "url": ["https://a.example", "b"], "owner": 7}.items():
        rig.add_processor({"set": {"field": field, "value": value}})
    share.write("/a.txt", b"words")
    rig.sync()

    for route in ("/", "/api/search", "/api/suggest", "/document", "/api/document"):
        answer = get(route, ANN, q="words", source="files", id="a.txt")
        assert (answer.status_code, "2026" in answer.text) == (200, True)


def test_the_answers_are_as_the_published_description_says(rig, share, push):
    share.write("/a.txt", b"words")
    share.write("/copy.txt", b"words")
    rig.sync()
    push({"id": "1", "title": "Words", "team": "words"})
    browser = rig.browser()

    described = browser.get("/api/openapi.json").json

    openapi_spec_validator.validate(described)
    routes = {rule.rule for rule in browser.application.url_map.iter_rules() if rule.endpoint.startswith("api.")}
    assert described["paths"].keys() == routes - {"/api/openapi.json"} | {"/download"}
    urls = (
        "search?q=words",
        "search?page=x",
        "suggest?q=wor",
        "document?source=files&id=a.txt&q=words",
        "document?id=1",
    )
    for url in (*urls, "document?source=wiki&id=1", "document?source=wiki&id=2"):
        answer = browser.get(f"/api/{url}", headers=OPERATOR)
        content = described["paths"][answer.request.path]["get"]["responses"][str(answer.status_code)]["content"]
        Draft202012Validator(content["application/json"]["schema"] | described).validate(answer.json)
