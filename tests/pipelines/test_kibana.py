import base64
import json
import os
import re
from contextlib import closing
from pathlib import Path

import pytest

from pipelines.index.kibana import saved_objects
from tests.conftest import CHECKOUT
from tests.support.kibana_server import KibanaServer
from tests.support.server import Reply

OBJECTS = saved_objects("docferry")
# What we use that the real exports happen not to have. Each is in Kibana's own schemas.
NOT_IN_THE_EXPORTS = {
    "index-pattern": r"\.attributes\.(allowNoIndex|fieldFormatMap\..*|sourceFilters\..*)",
    "search": r"\.attributes\.kibanaSavedObjectMeta\.searchSourceJSON\.filter\..*",
}


@pytest.fixture
def kibana(rig, folder):
    with closing(KibanaServer()) as server:
        rig.config["kibana"] = {"url": server.url}
        rig.add(folder).write("/a.txt", b"alpha")
        yield server


def shape(value, path=""):
    """Every path to a value, with its type. JSON inside strings is opened, and made-up ids are left out."""
    if isinstance(value, str) and value[:1] in ("{", "[") and value[1:]:
        value = json.loads(value)
    yield path, type(value)
    if isinstance(value, list):
        for entry in value:
            yield from shape(entry, f"{path}.*")
    elif isinstance(value, dict):
        for key, entry in value.items():
            yield from shape(entry, f"{path}.{'*' if path.endswith(('.layers', '.columns')) else key}")


def test_our_objects_have_the_shapes_and_stamps_of_real_exports():
    folder = Path(os.environ.get("DOCFERRY_KIBANA_EXPORTS") or CHECKOUT.parent / "shared/reference/kibana")
    if not (files := sorted(folder.glob("*.ndjson"))):
        pytest.skip("there are no real Kibana exports: set DOCFERRY_KIBANA_EXPORTS to their folder")
    real = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]

    for ours in OBJECTS:
        theirs = [saved for saved in real if saved.get("type") == ours["type"]]
        strange = set(shape(ours)).difference(*map(shape, theirs))
        assert [path for path, _ in strange if not re.fullmatch(NOT_IN_THE_EXPORTS.get(ours["type"], ""), path)] == []
        assert ours["typeMigrationVersion"] == theirs[0]["typeMigrationVersion"]


def test_every_reference_leads_to_an_earlier_object_and_every_name_to_a_reference():
    for position, saved in enumerate(OBJECTS):
        earlier = {(other["type"], other["id"]) for other in OBJECTS[:position]}
        assert {(reference["type"], reference["id"]) for reference in saved["references"]} <= earlier
        names = {reference["name"].rpartition(":")[2] for reference in saved["references"]}
        assert set(re.findall(r'RefName\\": \\"(.*?)\\"', json.dumps(saved))) <= names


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


def test_start_up_installs_what_export_prints_and_gives_the_links(rig, kibana):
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
        link = f"https://kibana.example.com/base/s/legal/app/discover#/view/legal-{rig.prefix}.files"
        assert link in rig.run("sync").stderr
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
