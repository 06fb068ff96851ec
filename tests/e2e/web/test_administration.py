"""Suspensions, the audit, and the operator's pages."""

import csv
from datetime import timedelta

import lxml.html
import pytest
import time_machine

from docferry.app.audit import Audit
from docferry.config import load_config
from docferry.wiring import open_catalog
from tests.support.rig import OPERATOR
from tests.support.server import Reply
from tests.support.service import eventually

ANN, BOB = "ann@example.com", "bob@example.com"
PAGES = ("/status", "/hidden", "/suspended", "/queries")


@pytest.fixture
def share(rig, folder, with_oidc):
    rig.add(folder, readers=[f"user:{BOB}"]).write("/HR/=pay.txt", b"salaries")
    folder.write("/menu.txt", b"soup")
    rig.sync()
    return folder


def bearer(rig, email):
    return {"Authorization": f"Bearer {rig.run('token', 'create', '--as', email).stdout.strip()}"}


def text_of(answer):
    return " ".join(lxml.html.fromstring(answer.text).text_content().split())


@pytest.mark.usefixtures("share")
def test_a_suspension_ends_sessions_and_tokens_and_covers_other_addresses(rig):
    rig.config["identities"] = {"robert@example.com": [f"user:{BOB}"]}
    browser, token = rig.browser(BOB), bearer(rig, BOB)

    def statuses():
        return browser.get("/api/search").status_code, rig.browser().get("/api/search", headers=token).status_code

    assert (statuses(), len(rig.found_by("robert@example.com"))) == ((200, 200), 2)

    suspended, mistyped = (
        rig.run("suspend", "Bob@Example.com", "--reason", "Left"),
        rig.run("suspend", "bbo@example.com"),
    )
    assert [(one.returncode, "spelling" in one.stdout) for one in (suspended, mistyped)] == [(0, False), (0, True)]

    assert (statuses(), rig.found_by(BOB), rig.found_by("robert@example.com")) == ((401, 401), set(), set())
    assert rig.browser(BOB).get("/api/search").status_code == 401
    assert (rig.run("token", "create", "--as", BOB).returncode, "Left" in rig.run("suspend", "--list").stdout) == (
        2,
        True,
    )
    rig.run("unsuspend", BOB)
    assert (statuses(), len(rig.found_by(BOB))) == ((401, 401), 2)


@pytest.mark.usefixtures("share")
def test_a_suspension_outlasts_the_configured_aliases_and_spares_a_shared_address(rig):
    rig.config["identities"] = {BOB: ["user:robert@example.com", "user:hr@example.com"], ANN: ["user:hr@example.com"]}
    rig.config["serve"]["operators"] = [BOB]
    browser, token = rig.browser(BOB), bearer(rig, BOB)

    assert f"also covers {BOB}," in rig.run("suspend", "robert@example.com").stdout

    assert rig.browser(ANN).get("/api/search").status_code == 200
    rig.config["identities"] = {}
    assert (browser.get("/hidden").status_code == 200, rig.found_by(BOB)) == (False, set())
    rig.run("unsuspend", "robert@example.com")
    assert rig.browser().get("/api/search", headers=token).status_code == 401


def test_the_audit_knows_a_file_after_it_and_its_source_are_renamed(rig, share):
    rig.config["audit"] = {"keep": "1d"}
    rig.browser(BOB).get("/api/search?q=soup")
    share.move("/menu.txt", "/lunch.txt")
    with share.find("/lunch.txt").open("ab") as file:
        file.write(b" and bread")
    rig.sync()
    rig.config["sources"]["share"] = rig.config["sources"].pop("files")
    rig.run("rename", "files", "share")

    seen = [f"{BOB} searched for soup" in rig.run("audit", "--file", name).stdout for name in ("lunch.txt", "=pay.txt")]

    assert seen == [True, False]


def test_documents_with_one_path_are_told_apart_by_their_ids(rig, push):
    for id_ in "12":
        push({"id": id_, "title": "Note", "body": f"text{id_}"})

    assert "wiki:2 " in rig.run("hide", "wiki:/Note").stderr
    assert (rig.run("hide", "wiki:2").returncode, rig.search('"text2"'), rig.search('"text1"')) == (0, [], ["/Note"])


@pytest.mark.usefixtures("share")
def test_a_named_operator_opens_the_pages_but_keeps_their_own_permissions(rig):
    rig.config["serve"]["operators"] = ["Ann@example.com"]
    ann, bob, token = rig.browser(ANN), rig.browser(BOB), bearer(rig, ANN)

    assert {ann.get(page).status_code for page in PAGES} == {200}
    assert {bob.get(page).status_code for page in PAGES} == {403}
    assert {rig.browser().get(page, headers=token).status_code for page in PAGES} == {403}
    assert (ann.get("/api/search").json["total"], ann.get(f"/api/search?as={BOB}").status_code) == (0, 403)
    assert bob.post("/hidden", data={"file": "menu.txt"}).status_code == 403
    assert ann.post("/hidden", data={"file": "menu.txt"}, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403

    page = ann.post("/hidden", data={"file": "http://localhost/document?source=files&id=menu.txt", "reason": "<b>"})
    assert ("files:/menu.txt is hidden" in text_of(page), f"{ANN}<b>" in text_of(page)) == (True, True)
    assert rig.found_by(BOB) == {"/HR/=pay.txt"}
    ann.post("/hidden/unhide", data={"id": lxml.html.fromstring(page.text).xpath("//button[@name='id']/@value")[0]})
    assert len(rig.found_by(BOB)) == 2
    ann.post("/suspended", data={"email": BOB})
    assert (bob.get("/api/search").status_code, ann.post("/suspended", data={"email": ANN}).status_code) == (401, 400)
    ann.post("/suspended/unsuspend", data={"email": BOB})
    assert rig.found_by(BOB)


def test_a_hidden_pushed_document_keeps_its_only_copy(rig, push, tmp_path):
    document = {"id": "7", "title": "Note", "body": "salaries", "team": "payroll"}
    push(document)
    rig.run("hide", "wiki:/Note")
    push(document | {"body": "new salaries"})

    stored = rig.files("wiki")["/Note"]
    assert (stored.keys() & {"body", "fields", "description"}, stored["_allow_access_control"]) == (set(), ["nobody"])
    assert rig.run("rebuild", "wiki").returncode == 0
    (exported := tmp_path / "wiki.ndjson").write_text(rig.run("export", "wiki").stdout)
    rig.config["sources"]["copy"] = {"type": "custom", "token": "copy-token", "readers": ["anyone"]}
    assert (rig.run("import", "copy", exported).returncode, rig.search("salaries")) == (0, [])
    for source in ("wiki", "copy"):
        rig.run("unhide", f"{source}:/Note")
    assert rig.search("new salaries payroll", ANN) == ["/Note"] * 2


@pytest.mark.proxy("tika")
def test_the_service_reads_again_after_a_retry_from_the_page_and_after_a_pause(rig, dropbox, serve):
    rig.add(dropbox, schedule={"watch": False}).write("/bad.txt", b"mended")
    rig.tika.fail("mended", Reply(500))
    for _ in range(2):
        rig.sync()
    rig.tika.heal()
    service, operator = serve().listening(), rig.browser()
    rig.run("pause", "files")
    assert "Try the failed files again" in operator.get("/status", headers=OPERATOR).text

    operator.post("/status/retry", data={"source": "files"}, headers=OPERATOR)

    assert (rig.statuses(), "Paused" in operator.get("/status", headers=OPERATOR).text) == (
        {"/bad.txt": "pending"},
        True,
    )
    rig.run("resume", "files")
    eventually(lambda: service.logged("A job completed") and rig.search("mended"))


def test_nothing_is_recorded_unless_the_audit_is_on(rig, share, get):
    page = get("/", BOB, q="salaries")

    assert ("recorded" in page.text, rig.request("GET", "/{}.audit*/_alias")) == (False, {})
    assert "The audit is off" in rig.run("audit").stderr


def test_the_audit_says_who_saw_a_file_and_what_people_miss(rig, share, get):
    def rows(*arguments):
        lines = rig.run("audit", "--csv", *arguments).stdout.splitlines()
        return [[row[key] for key in ("person", "channel", "action", "query", "path")] for row in csv.DictReader(lines)]

    rig.config["audit"] = {"keep": "90d"}
    assert "are recorded for 90 days" in text_of(get("/", BOB, q="Salaries"))
    for route in ("/document", "/api/document", "/download"):
        get(route, BOB, source="files", id="HR/%3Dpay.txt")
    get("/api/suggest", BOB, q="pay")
    get("/api/search", q="salaries", **{"as": BOB})
    get("/api/search", ANN, q="=salaries")
    get("/api/document", ANN, source="files", id="menu.txt")
    rig.search("soup")
    share.move("/HR", "/People")
    rig.sync()

    path = "/HR/=pay.txt"
    assert sorted(rows("--file", "/People/=pay.txt")) == [
        [BOB, "api", "fetch", "", path],
        [BOB, "api", "suggest", "pay", path],
        [BOB, "page", "download", "", path],
        [BOB, "page", "open", "", path],
        [BOB, "page", "search", "Salaries", path],
        ["the operator", "api", "search", "salaries", path],
    ]
    assert (rows("--person", ANN), rows("--file", "menu.txt")) == ([[ANN, "api", "search", "'=salaries", ""]], [])
    frequent, _, missing = text_of(get("/queries")).partition("Queries that find nothing")
    assert ("salaries2" in frequent, "=salaries1" in missing, "salaries2" in missing) == (True, True, False)


@pytest.mark.parametrize("is_still_on", [True, False])
def test_old_records_are_deleted_even_once_the_audit_is_off(rig, share, get, is_still_on):
    rig.config["audit"] = {"keep": "2d"}
    with time_machine.travel(timedelta(days=-3)):
        get("/api/search", q="old")
    get("/api/search", q="new")
    if not is_still_on:
        del rig.config["audit"]
    config = load_config(rig.config_file)

    Audit(config, lambda: open_catalog(config)).expire()

    assert [hit["_source"]["query"] for hit in rig.request("GET", "/{}.audit/_search")["hits"]["hits"]] == ["new"]


@pytest.mark.proxy("cluster")
def test_a_search_that_cannot_be_recorded_shows_nothing(rig, share, get):
    rig.config["audit"] = {"keep": "90d"}
    rig.cluster.fail(".audit", Reply(500))

    assert get("/api/search", BOB, q="salaries").status_code == 503
