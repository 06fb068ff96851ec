"""What the page and its JSON give, and to whom."""

import json
import os
import threading

import pytest

from tests.support.files import picture, saved
from tests.support.rig import OPERATOR
from tests.support.server import Reply

ANN, BOB = "ann@example.com", "bob@example.com"
pytestmark = pytest.mark.usefixtures("with_oidc")


def paths(answer):
    return sorted(hit["path"] for hit in answer["hits"])


def test_hits_counts_suggestions_and_thumbnails_are_only_of_what_one_may_read(rig, drive, ask):
    drive.write("/Open/memo.txt", b"harbour memo")
    drive.write("/Closed/takeover.txt", b"harbour acquisition")
    drive.write("/Closed/copy.txt", b"harbour memo")
    drive.write("/Closed/harbour.png", saved(picture(""), "PNG"))
    drive.share("/Open", ANN)
    drive.share("/Closed", BOB)
    rig.add(drive)
    rig.sync()

    hers = ask(ANN, q="harbour")
    assert (paths(hers), hers["total"], hers["hits"][0]["copies"]) == (["/Open/memo.txt"], 1, 0)
    assert (hers["filters"]["source"], hers["filters"]["type"]) == ({"files": 1}, {"text": 1})
    assert (ask(ANN, q="aquisition")["did_you_mean"], ask(BOB, q="aquisition")["did_you_mean"]) == (None, "acquisition")
    assert ["data:image" in rig.browser(email).get("/").text for email in (ANN, BOB)] == [False, True]


def test_a_folder_that_one_cannot_open_is_neither_seen_nor_matched(rig, folder, ask):
    folder.write("/Staff/Dismissals/Autumn/letter.txt", b"words")
    for path, mode in {"/": 0o755, "/Staff": 0o755, "/Staff/Dismissals": 0o711}.items():
        folder.find(path).chmod(mode)
    rig.add(folder, url="https://files.example.com/share")
    rig.sync()

    (hers,), (operators,) = (ask(email, q="words")["hits"] for email in (ANN, None))

    assert (hers["path"], hers["url"]) == ("/Staff/…/Autumn/letter.txt", None)
    assert operators["id"] == "Staff/Dismissals/Autumn/letter.txt"
    assert operators["url"] == "https://files.example.com/share/Staff/Dismissals/Autumn/letter.txt"
    assert "dismissals" not in (str(ask(ANN)) + rig.browser(ANN).get("/").text).lower()
    assert [ask(ANN, q=f"{name} words", strict=1)["total"] for name in ("staff", "dismissals", "autumn")] == [1, 0, 1]
    assert (ask(ANN, q="dismisals")["did_you_mean"], ask(q="dismissals")["total"]) == (None, 1)


def test_copies_are_one_hit_across_sources(rig, folder, dropbox, drive, ask):
    for name, source in {"files": folder, "box": dropbox, "drive": drive}.items():
        source.write(f"/{name}.txt", b"the same words")
        rig.add(source, name)
    folder.write("/other.txt", b"other words")
    for name in ("a words", "b words"):
        folder.write(f"/{name}", b"")
    for name in rig.config["sources"]:
        rig.sync(name)

    answer = ask(q="words")

    assert (answer["total"], sorted(hit["copies"] for hit in answer["hits"])) == (4, [0, 0, 0, 2])
    (hit,) = ask(q="same")["hits"]
    assert {place["source"] for place in (hit, *hit["other_places"])} == {"files", "box", "drive"}
    assert paths(ask(q="same", source="box")) == ["/box.txt"]


def test_filters_and_paging(rig, folder, ask):
    for number in range(25):
        folder.write(f"/{number:02}.txt", f"report number {number}".encode())
    folder.write("/old.html", b'<html><meta name="author" content="Fleet office"><p>report')
    os.utime(folder.find("/old.html"), (1_600_000_000, 1_600_000_000))
    rig.add(folder)
    rig.sync()

    pages = [paths(ask(q="report", page=page)) for page in (1, 2, 3, 4)]
    assert ([len(page) for page in pages], len({path for page in pages for path in page})) == ([10, 10, 6, 0], 26)
    for narrowing in ({"type": "web"}, {"owner": "Fleet office"}, {"since": "2020-09-13", "until": "2020-09-13"}):
        assert paths(ask(q="report", **narrowing)) == ["/old.html"]
    recent = ask(q="report", updated="week", type="text")
    assert (recent["total"], recent["filters"]["type"]) == (25, {"text": 25})
    assert ask(q="report", type="web")["filters"]["type"] == {"text": 25, "web": 1}


def test_phrases_forms_synonyms_and_spelling(rig, folder, ask):
    texts = {
        "leave": "Ask for time off in writing",
        "cafe": "The café serves ＡＢＣ soup",
        "plan": "Off time inspection Αθήνα",
    }
    for name, text in texts.items():
        folder.write(f"/{name}", text.encode())
    rig.add(folder)
    rig.config["synonyms"] = ["holiday, time off", ["Kantine", "café"]]
    rig.sync()

    wanted = {'"off time"': ["/plan"], "cafe abc": ["/cafe"], "ＳＯＵＰ": ["/cafe"], "kantine soup": ["/cafe"]}
    wanted |= {"ΑΘΗΝΑ": ["/plan"], "Holiday writing": ["/leave"], '"holiday"': []}
    assert {query: paths(ask(q=query)) for query in wanted} == wanted
    meant = {"inspectoin": "inspection", "sreves suop": "serves soup", "wirting time": "writing time", "zzzzzz": None}
    assert {query: ask(q=query)["did_you_mean"] for query in meant} == meant


@pytest.mark.parametrize("email", [None, ANN])
def test_the_longest_query_runs_with_synonyms_too(rig, folder, ask, email):
    words = [f"word{number}" for number in range(60)]
    folder.write(f"/{' '.join(words[:30])}/all.txt", " ".join(words).encode())
    rig.add(folder, readers=["anyone"])
    rig.config["synonyms"] = [[word, *(f"{word}x{number}" for number in range(9))] for word in words]
    rig.sync()

    assert ask(email, q=" ".join(words))["total"] == ask(email, q=" ".join(words[:20]))["total"] == 1


def test_names_and_text_stay_text_and_only_web_addresses_are_links(rig):
    rig.config["sources"]["wiki"] = {"type": "custom", "token": "wiki-token"}
    markup, client = '"><script>alert(1)</script>', rig.browser()
    urls = ["javascript:alert(1)", " JavaScript:alert(1)//https://", "file:///share", f"https://example.com/{markup}"]
    documents = [dict.fromkeys(("title", "body", "created_by"), f"{markup} \u202ewords") | {"url": url} for url in urls]
    client.post(
        "/api/ws/v1/sources/wiki/documents/bulk_create", json=documents, headers={"Authorization": "Bearer wiki-token"}
    )

    for page in (client.get("/", query_string={"q": q}, headers=OPERATOR) for q in (markup, "words")):
        assert "4 results" in page.text
        assert not any(text in page.text.lower() for text in ("<script>", "javascript:", "file:", "\u202e"))
        assert page.text.count('href="https://example.com/') == 1
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "<script>" not in client.get("/status", headers=OPERATOR).text


def test_nothing_is_shown_without_sign_in(rig, folder):
    rig.add(folder, readers=["anyone"]).write("/classified.txt", b"words")
    rig.sync()

    for client in (rig.browser(), rig.browser("ann@example.org")):
        for path in ("/?q=words", "/api/search?q=words", "/status"):
            answer = client.get(path, follow_redirects=True)
            assert (answer.status_code, "classified" in answer.text) == (401, False)
    assert rig.browser(ANN).get("/status").status_code == 403


def test_a_source_with_no_files_is_a_warning(rig, source):
    rig.add(source).mkdir("/empty")
    del rig.config["serve"]

    for has_files in (False, True):
        rig.sync()
        assert ("warn This source has no files" in rig.run("check").stdout) != has_files
        assert ("This source has no files" in rig.browser().get("/status", headers=OPERATOR).text) != has_files
        source.write("/a.txt", b"alpha")


@pytest.mark.parametrize(
    "question",
    ["page=0", "page=x", "page=101", "size=0", "since=soon", "updated=x", "sort=size", "strict=maybe", "tz=../x"],
)
def test_a_question_that_makes_no_sense_gets_its_cause(rig, folder, question):
    rig.add(folder)

    assert rig.browser().get(f"/?{question}", headers=OPERATOR).status_code == 400


@pytest.mark.proxy("cluster")
def test_an_outage_shows_no_address_of_the_cluster(rig, folder):
    rig.add(folder)
    rig.cluster.fail("", Reply(500, {"error": "down"}))

    answer = rig.browser(ANN).get("/?q=words")

    assert (answer.status_code, rig.cluster.url in answer.text) == (503, False)


@pytest.mark.proxy("cluster")
def test_a_frozen_cluster_gives_a_person_an_error_by_its_own_shorter_timeout(rig, folder, monkeypatch):
    rig.add(folder)
    monkeypatch.setattr("pipelines.index.cluster.INTERACTIVE_TIMEOUT", 0.2)
    monkeypatch.setattr("pipelines.index.cluster.TIMEOUT", 3600)
    client, released = rig.browser(), threading.Event()
    rig.cluster.fail("", lambda request, answer: released.wait() and answer())

    try:
        assert client.get("/?q=words", headers=OPERATOR).status_code == 503
    finally:
        released.set()


def test_the_page_and_its_json_tell_of_corrections_and_missing_words_and_keep_their_options(rig, folder, ask):
    rig.add(folder).write("/drill.txt", b"The safety drill")
    rig.sync()

    def page(**parameters):
        return rig.browser().get("/", query_string=parameters, headers=OPERATOR).text

    loose, strict = ask(q="safty drill"), ask(q="safty drill", strict=1)
    assert (loose["total"], loose["did_you_mean"], loose["corrected"]) == (1, "safety drill", True)
    assert (strict["total"], strict["did_you_mean"], strict["corrected"]) == (0, "safety drill", False)
    assert [hit["missing"] for hit in ask(q="drill 2026")["hits"]] == [["2026"]]
    assert ("Showing results for" in page(q="safty"), "Did you mean" in page(q="safty", strict=1)) == (True, True)
    assert "Lacks <s><bdi>2026</bdi></s>" in page(q="drill 2026")
    assert 'name="sort" value="date"' in page(q="drill", sort="date")


def test_the_command_line_takes_an_exclusion_and_prints_corrections_and_missing_words(rig, folder):
    rig.add(folder).write("/drill.txt", b"The safety drill")
    folder.write("/other.txt", b"A safety contract")
    rig.sync()

    corrected = rig.run("search", "safty", "-contract", "--sort", "date", "--json")
    assert "Showing results for: safety -contract" in corrected.stderr
    assert [(row["path"], row["missing"]) for row in json.loads(corrected.stdout)] == [("/drill.txt", [])]
    assert "Lacks: 2026" in rig.run("search", "drill", "2026").stdout
    assert "No file matches" in rig.run("search", "drill", "2026", "--strict").stdout
