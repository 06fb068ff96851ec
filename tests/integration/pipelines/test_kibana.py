import base64
import json
import re
from contextlib import closing
from fnmatch import fnmatchcase

import pytest

from pipelines.index.kibana import saved_objects
from tests.support.server import Reply
from tests.support.services.kibana_server import (
    NO_SAMPLE_SIZE,
    KibanaServer,
    unfetched,
)

OBJECTS = saved_objects("docferry")


@pytest.fixture
def kibana(rig, folder):
    rig.add(folder).write("/a.txt", b"alpha")
    with closing(KibanaServer()) as server:
        rig.config["kibana"] = {"url": server.url}
        yield server


def test_every_field_that_is_shown_exists_and_those_of_charts_can_be_counted(rig, folder):
    rig.add(folder)
    rig.source()
    fields = rig.request("GET", "/{}/_field_caps?fields=*")["fields"]
    view, *others = (saved["attributes"] for saved in OBJECTS)
    charted = set(re.findall(r'"sourceField": "([^_].*?)"', json.dumps(others)))

    assert "timeFieldName" not in view
    assert {*json.loads(view["fieldFormatMap"]), *(name for one in others for name in one.get("columns", []))} <= set(
        fields
    )
    assert charted == {"source", "extension", "extraction.status"}
    assert all(fields[name]["keyword"]["aggregatable"] for name in charted)


def test_a_bare_word_searches_names_titles_and_text_and_nothing_of_ours(rig, folder):
    rig.add(folder).write("/harbour_dues.txt", b"fees")
    folder.write("/page.html", b"<html><title>Lighthouses</title><p>The keepers were running late.")
    rig.sync()

    def discover(word):
        """With the query that Kibana makes of a word with no field."""
        query = {"multi_match": {"type": "best_fields", "query": word, "lenient": True}}
        return [hit["_source"]["name"] for hit in rig.request("POST", "/{}/_search", {"query": query})["hits"]["hits"]]

    assert [discover(word) for word in ("harbour", "lighthouse", "runs")] == [
        ["harbour_dues.txt"],
        ["page.html"],
        ["page.html"],
    ]
    assert discover("ok") == discover("anyone") == discover("labour") == []


def test_discover_finds_a_long_file_by_its_text_without_fetching_it(rig, folder):
    headings = "".join(f"<h2>Chapter {number} of the long voyage</h2><p>And on.</p>" for number in range(400))
    rig.add(folder).write("/log.html", f"<html><title>Log</title>{headings}<p>Landfall.".encode())
    rig.sync()
    # Where a data view has filters, Kibana names every other field.
    mapped = rig.request("GET", "/{}/_field_caps?fields=*")["fields"]
    shown = [name for name in mapped if name[0] != "_" and "object" not in mapped[name]]
    fields = [name for name in shown if not any(fnmatchcase(name, pattern) for pattern in unfetched(OBJECTS[0]))]
    query = {"multi_match": {"type": "best_fields", "query": "landfall", "lenient": True}}

    (hit,) = rig.request("POST", "/{}/_search", {"query": query, "fields": fields, "_source": False})["hits"]["hits"]

    assert len(json.dumps(hit)) < 3000
    assert {column for saved in OBJECTS for column in saved["attributes"].get("columns", [])} <= set(fields)


def test_start_up_installs_what_export_prints_and_gives_the_links(rig, kibana):
    kibana.model_version = NO_SAMPLE_SIZE

    done = rig.run("sync")

    assert list(kibana.spaces["default"].values()) == list(
        map(json.loads, rig.run("kibana", "export").stdout.splitlines())
    )
    assert f"{kibana.url}/app/discover#/view/{rig.prefix}.files" in done.stderr
    assert f"{kibana.url}/app/dashboards#/view/{rig.prefix}.overview" in done.stderr
    assert base64.b64decode(kibana.requests[0].headers["Authorization"].split()[1]).startswith(b"docferry:")


def test_edits_survive_and_what_is_missing_comes_back(rig, kibana):
    rig.run("sync")
    objects = kibana.spaces["default"]
    objects[f"{rig.prefix}.files"]["attributes"]["columns"] = ["mine"]
    del objects[f"{rig.prefix}.overview"]

    assert "/app/discover" in rig.run("sync").stderr

    assert objects[f"{rig.prefix}.files"]["attributes"]["columns"] == ["mine"]
    assert len(objects) == len(OBJECTS)


def test_another_space_with_an_api_key_links_to_the_ids_that_it_was_given(rig, kibana):
    rig.run("sync")
    rig.config["kibana"] |= {"space": "legal", "api_key": "a2V5", "public_url": "https://kibana.example.com/base/"}

    for _ in range(2):
        printed, files = rig.run("sync").stderr, kibana.spaces["legal"][f"{rig.prefix}.files"]
        assert f"https://kibana.example.com/base/s/legal/app/discover#/view/{files['id']}" in printed
    assert kibana.requests[-1].headers["Authorization"] == "ApiKey a2V5"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (
            Reply(200, {"success": False, "errors": [{"id": "x", "error": {"type": "unsupported_type"}}]}),
            "unsupported_type",
        ),
        (Reply(403, {"error": "Forbidden"}), "Saved Objects Management"),
        (Reply(302, headers={"Location": "/login"}), "does not answer as Kibana does"),
    ],
)
def test_a_failed_import_is_reported_and_stops_no_sync(rig, kibana, reply, cause):
    kibana.fail("", reply)

    done = rig.run("sync")

    assert (done.returncode, cause in done.stderr, rig.texts()) == (0, True, {"/a.txt": "alpha"})


def test_check_tests_kibana(rig, kibana, closed_port):
    assert f"Kibana at {kibana.url} answers" in rig.run("check").stdout

    rig.config["kibana"]["url"] = f"http://127.0.0.1:{closed_port}"
    assert rig.run("check").returncode == 1
