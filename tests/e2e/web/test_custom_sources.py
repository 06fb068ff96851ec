import base64
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import requests

from docferry.cli.commands.setup.demo import SAMPLES
from tests.support.server import Reply
from tests.support.service import eventually
from tests.support.services.apart import environment_with

ANN, BOB = "ann@example.com", "bob@example.com"


class Api:
    def __init__(self, service, source):
        self._url, self._token = f"{service.url}/api/ws/v1/sources/{source}", f"{source}-token"

    def __call__(self, method, path, token=None, **options):
        headers = {"Authorization": f"Bearer {token or self._token}"}
        return requests.request(method, self._url + path, headers=headers, **options)

    def push(self, *documents):
        answer = self("POST", "/documents/bulk_create", json=documents)
        assert answer.ok, answer.text
        return [result["errors"] for result in answer.json()["results"]]

    def grant(self, name, *permissions):
        properties = [{"attribute_name": "_elasticsearch_username", "attribute_value": name}]
        identity = {
            "external_user_id": {"ann": "bob", "BOB@example.com": "ann"}.get(name, name),
            "external_user_properties": properties,
        }
        assert self("POST", "/external_identities", json=identity | {"permissions": permissions}).ok


@pytest.fixture
def settings(rig):
    rig.config["sources"] = {name: {"type": "custom", "token": f"{name}-token"} for name in ("wiki", "desk")}
    rig.config["sources"]["wiki"] |= {"old_id": "5f7e14", "readers": [f"user:{ANN}"], "username_domain": "example.com"}
    return rig.config["sources"]["wiki"]


@pytest.fixture
def service(settings, serve):
    return serve().listening()


@pytest.fixture
def wiki(service):
    return Api(service, "wiki")


@pytest.mark.parametrize("source_id", ["wiki", "5f7e14"])
def test_elastics_own_client_works(service, source_id):
    script = Path(__file__).parents[2] / "support/services/workplace_script.py"
    environment = environment_with("elastic-enterprise-search==8.18.0")

    subprocess.run([sys.executable, "-P", script, service.url, "wiki-token", source_id], env=environment, check=True)


def test_a_document_passes_through_the_pipeline_into_the_public_fields(rig, wiki):
    sent = {"id": 1, "title": "Tides", "body": "High \ufffd\n water", "type": "page", "views": 3, "is_new": True}

    assert wiki.push(sent) == [[]]

    (document,) = rig.files("wiki").values()
    assert (document["id"], document["title"], document["body"], document["type"]) == (
        "1",
        "Tides",
        "High water",
        "file",
    )
    assert document["fields"] == {"type": "page", "views": 3, "is_new": ["true"]}
    assert rig.search("water") == rig.search("page") == ["/Tides"]
    assert all(rig.run(*command).returncode == 0 for command in (["check"], ["status"], ["explain", "Tides"], ["sync"]))
    assert rig.search("water") == ["/Tides"]


def test_permissions(rig, service, wiki):
    lists = {"usual": {}, "deck": {"_allow_permissions": ["Deck"]}, "by address": {"_allow_permissions": [BOB]}}
    lists["会議\u3000録"] = {"_allow_permissions": ["Anyone"]}
    lists["denied"] = {"_allow_permissions": ["Deck"], "_deny_permissions": ["trainee"]}
    assert not any(wiki.push(*({"id": name, "body": "words"} | sent for name, sent in lists.items())))
    Api(service, "desk").grant(ANN, "Deck", f"user:{BOB}")
    wiki.grant("ann", "deck", f"user:{BOB}")
    wiki.grant("BOB@example.com", "Deck", "trainee")

    def found_by(email):
        return {path[1:] for path in rig.search("words", email)}

    assert (found_by(ANN), found_by(BOB), found_by("ann@example.org")) == ({"usual"}, {"deck", "by address"}, set())

    wiki.push({"id": "deck", "body": "new words"}, {"id": "by address", "body": "words", "_allow_permissions": []})
    assert (found_by(ANN), found_by(BOB)) == ({"usual"}, {"deck"})


def test_taking_away_the_last_reader_leaves_nobody_for_good(rig, settings, service, wiki):
    def version(name, *readers):
        return {"id": name, "body": "words", "_allow_permissions": readers}

    def upload(document):
        assert wiki("POST", "/files", files={"file": ("file", b"words")}, data={"document": json.dumps(document)}).ok

    closed = ("once", "twice", "left out", "file", "in one request")
    wiki.push(*(version(name, BOB) for name in closed[:-1]), version("open"))
    assert rig.run("rebuild", "wiki").returncode == 0  # So that the index to roll back to has the old readers.
    wiki.push(version("once"), version("twice"), version("left out"), version("open"), version("open"))
    wiki.push(version("twice"), {"id": "left out", "body": "words"})
    wiki.push(version("in one request", BOB), version("in one request"), {"id": "in one request"})
    upload(version("file"))
    upload({"id": "file"})
    nobody = {f"/{name}": {"nobody"} for name in closed}
    assert rig.readers("wiki") == nobody | {"/open": {f"user:{ANN}"}}

    for command in ("rollback", "rebuild"):
        assert rig.run(command, "wiki").returncode == 0
        wiki.push(version("twice"))
        assert rig.readers("wiki") == nobody | {"/open": {f"user:{ANN}"}}

    service.stop()
    settings["readers"] = ["anyone"]
    assert rig.run("sync", "wiki").returncode == 0
    assert rig.readers("wiki") == nobody | {"/open": {"anyone"}}


def test_a_document_that_is_deleted_and_sent_again_has_the_sources_readers(rig, wiki):
    wiki.push({"id": 1, "_allow_permissions": [BOB]}, {"id": 1, "_allow_permissions": []})

    wiki("POST", "/documents/bulk_destroy", json=[1])
    wiki.push({"id": 1, "_allow_permissions": []})

    assert rig.readers("wiki") == {"/1": {f"user:{ANN}"}}


def test_a_cursor_carries_the_sort_but_neither_filters_nor_page_size(wiki):
    facts = [{"rank": 2, "created_at": "2020-01-01"}, {"rank": 1.5, "title": "Tides"}, {"rank": "2020-01-01"}, {}]
    wiki.push(*({"id": number, "team": "deck"} | one for number, one in enumerate(facts)), {"id": "other"})
    filters = {"filters": {"team": "deck"}}

    def page(**asked):
        answer = wiki("POST", "/documents", json=asked).json()
        return [document["id"] for document in answer["results"]], answer["meta"]

    for sort in ({name: way} for name in ("id", "rank", "title", "created_at", "absent") for way in ("asc", "desc")):
        ids, meta = page(sort=sort, page={"size": 1}, **filters)
        while cursor := meta["cursor"]["next"]:
            more, meta = page(cursor=cursor, page={"size": 1}, **filters)
            ids += more
        assert (ids, meta["page"]["current"]) == (page(sort=sort, **filters)[0], None)

    cursor = page(sort={"id": "asc"}, page={"size": 1}, **filters)[1]["cursor"]["next"]
    assert page(cursor=cursor)[0] == ["1", "2", "3", "other"]
    assert wiki("POST", "/documents", json={"cursor": cursor, "sort": {"id": "desc"}}).status_code == 400


def test_a_forged_cursor_is_bad_input(wiki):
    wiki.push({"id": 1, "rank": 1})
    positions = [7, [], [[], 1, "a", "1"], ["a", 1, "a", "1"], [float("nan"), 1, "a", "1"], [1.0, "a", "a", "1"]]
    positions += [[1.0, 2**63, "a", "1"], [1.0, None, "a", "1"], [1.0, 1, {}, "1"], [1.0, 1, "a", "\ud800"]]
    forged = [{"sort": {"rank": "asc"}, "search_after": position} for position in positions]
    forged += [None, ["1"], {"sort": []}, {"sort": {"body": "asc"}, "search_after": ["a", "1"]}]
    cursors = [base64.urlsafe_b64encode(text.encode()).decode() for text in (*map(json.dumps, forged), "[" * 100_000)]

    for cursor in (*cursors, "é", 7, {"sort": []}):
        assert wiki("POST", "/documents", json={"cursor": cursor}).status_code == 400, cursor


def test_a_change_of_readers_reaches_documents_that_have_none_of_their_own(rig, settings, serve, service, wiki):
    wiki.push({"id": "usual", "body": "words"}, {"id": "own", "body": "words", "_allow_permissions": [ANN]})
    service.stop()
    settings["readers"] = [f"user:{BOB}"]

    serve()

    eventually(lambda: (rig.search("words", ANN), rig.search("words", BOB)) == (["/own"], ["/usual"]))


def test_a_dry_run_shows_the_documents_that_a_change_of_readers_would_reach(rig, settings, service, wiki):
    def plan():
        (result,) = json.loads(rig.run("sync", "wiki", "--dry-run", "--json").stdout)
        return {action: (tally["files"], tally["paths"]) for action, tally in result["plan"].items()}

    wiki.push({"id": "usual"}, {"id": "own", "_allow_permissions": [ANN]})
    service.stop()
    before, writes = rig.readers("wiki"), rig.write_count
    assert plan() == {}

    settings["readers"] = [f"user:{BOB}"]

    assert plan() == {"updated": (1, ["/usual"])}
    assert "/usual" in rig.run("sync", "wiki", "--dry-run").stdout
    assert (rig.readers("wiki"), rig.write_count) == (before, writes)
    assert (rig.sync("wiki").files["updated"], plan()) == (1, {})


def test_a_bad_document_gets_its_own_error(rig, wiki):
    rig.add_processor({"fail": {"if": "ctx.id == 'refused'", "message": "not this one"}})
    bad = ["text", {"id": []}, {"id": ""}, {"Name": 1}, {"a.b": 1}, {"source": 1}, {"a": [[1]]}, {"a": "\ud800"}]
    bad += [{"_allow_permissions": "deck"}, {"_deny_permissions": None}, {"last_updated": "soon"}]
    bad += [{f"field{number}": 1 for number in range(65)}, {"id": "refused", "body": "words"}]
    good = [{f"field{number}": value for number in range(64)} for value in (1, "one", 10**400, [True, 1], "2026-01-01")]

    errors = wiki.push(*bad, *good, {"one_more": 1})

    assert list(map(bool, errors)) == [True] * len(bad) + [False] * len(good) + [True], errors
    assert len(rig.files("wiki")) == len(good)


@pytest.mark.parametrize(
    ("method", "path", "options", "status"),
    [
        ("POST", "/documents/bulk_create", {"json": [{}] * 101}, 413),
        ("POST", "/documents/bulk_create", {"data": b" " * 11 * 2**20}, 413),
        ("POST", "/documents/bulk_create", {"data": b"[{"}, 400),
        ("POST", "/documents/bulk_create", {"data": b"[" * 100_000}, 400),
        ("POST", "/documents", {"json": {"cursor": "junk"}}, 400),
        ("POST", "/documents", {"json": {"page": {"size": 0}}}, 400),
        ("POST", "/files", {"json": {}}, 400),
        ("DELETE", "/documents", {"json": {"filter": {"last_updated": {"to": "2001-01-01"}}}}, 400),
        ("DELETE", "/documents", {"json": {"filters": {"last_updated": {"before": "2001-01-01"}}}}, 400),
        ("DELETE", "/documents", {"json": {"filters": {"last_updated": {}}}}, 400),
        ("DELETE", "/documents", {"json": {"filters": {"none": [{"keywords": "kept"}]}}}, 400),
        ("DELETE", "/documents/", {}, 404),
        ("DELETE", "/documents", {"token": "desk-token"}, 401),
        ("DELETE", "/documents", {"token": "the-token"}, 401),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(rig, settings, method, path, options, status):
    client, base = rig.browser(), "/api/ws/v1/sources/wiki"
    client.post(f"{base}/documents/bulk_create", json=[{"id": 1}], headers={"Authorization": "Bearer wiki-token"})
    options = dict(options)
    headers = {"Authorization": f"Bearer {options.pop('token', 'wiki-token')}"}

    answer = client.open(base + path, method=method, headers=headers, **options)

    assert (answer.status_code, bool(answer.json["errors"])) == (status, True)
    assert rig.files("wiki").keys() == {"/1"}


def test_a_sources_token_opens_nothing_else(service):
    for path in ("/", "/api/search?q=words", "/status", "/metrics"):
        assert requests.get(service.url + path, headers={"Authorization": "Bearer wiki-token"}).status_code == 401


@pytest.mark.proxy("tika")
def test_a_file_is_extracted(rig, settings, serve):
    settings["extraction"] = {"max_file_size": "50KB"}
    wiki, pdf = Api(serve().listening(), "wiki"), (SAMPLES / "fleet/inspection.pdf").read_bytes()
    described = {"document": json.dumps({"id": "report", "_allow_permissions": [BOB], "ship": "Tern"})}

    answer = wiki("POST", "/files", files={"file": ("scans/report.pdf", pdf)}, data=described)

    assert answer.json()["results"][0].items() >= {"id": "report", "errors": [], "status": "ok"}.items()
    assert rig.search("lifeboats tern", BOB) == ["/report.pdf"]
    assert rig.files("wiki")["/report.pdf"]["thumbnail"]
    wiki.push({"id": "report", "_allow_permissions": [ANN]})
    assert (rig.search("lifeboats", ANN), rig.search("lifeboats", BOB)) == (["/report.pdf"], [])
    assert wiki("POST", "/files", files={"file": ("large", bytes(50_001))}).status_code == 413
    rig.tika.fail("", Reply(404))
    assert wiki("POST", "/files", files={"file": ("memo", b"words")}).status_code == 503


def test_rebuild_and_rollback_lose_nothing_even_under_a_stream_of_pushes(rig, wiki):
    acknowledged, done = [], threading.Event()
    wiki("POST", "/files", files={"file": ("memo", b"uploaded words")})

    def keep_pushing():
        while not done.is_set():
            acknowledged.extend(wiki.push({"id": len(acknowledged), "body": "words", "ship": "Tern"}))

    (pusher := threading.Thread(target=keep_pushing)).start()
    try:
        assert rig.run("rebuild", "wiki", "--extract").returncode == 0
        rig.add_processor({"remove": {"field": "body", "ignore_missing": True}})
        so_far = len(acknowledged)
        eventually(lambda: len(acknowledged) > so_far + 1)
        rig.request("PUT", "/_ingest/pipeline/{}", {"processors": []})
        assert rig.run("rollback", "wiki").returncode == 0
        assert pusher.is_alive()
    finally:
        done.set()
        pusher.join()

    assert rig.texts("wiki") == {"/memo": "uploaded words"} | {f"/{n}": "words" for n in range(len(acknowledged))}


def test_remove_takes_the_identities_too(rig, service, wiki):
    wiki.grant(ANN, "deck")
    service.stop()

    assert rig.run("remove", "wiki", "--yes").returncode == 0

    assert rig.request("GET", "/{}.identities/_count")["count"] == 0
