"""Kibana's saved objects, and how they are installed and updated on a stand-in."""

import json
import os
import re
from contextlib import closing
from copy import deepcopy
from pathlib import Path

import pytest

from pipelines.index.kibana import Kibana, KibanaSettings, saved_objects
from pipelines.index.settings import ElasticsearchSettings
from tests.conftest import CHECKOUT
from tests.support.services.kibana_server import (
    COPIED_TO_A_TAB,
    MOVED_TO_A_TAB,
    NO_SAMPLE_SIZE,
    SAMPLE_SIZE,
    KibanaServer,
    unfetched,
)

OBJECTS = saved_objects("docferry")
RELEASED = CHECKOUT / "tests/data/kibana-0.1.0.ndjson"  # What that release printed, with the prefix `released`.
# What we use that the real exports happen not to have. Each is in Kibana's own schemas.
NOT_IN_THE_EXPORTS = {
    "index-pattern": r"\.attributes\.(allowNoIndex|fieldFormatMap\..*|sourceFilters\..*)",
    "search": r"\.attributes\.kibanaSavedObjectMeta\.searchSourceJSON\.filter\..*",
}


@pytest.fixture
def server():
    with closing(KibanaServer()) as server:
        yield server


def install(server, space="default"):
    cluster = ElasticsearchSettings(url="http://cluster.invalid", api_key="a2V5", index_prefix="released")
    Kibana(KibanaSettings(url=server.url, space=space), cluster).install()
    return server.spaces[space]


def install_as_released(server, space="default"):
    assert server.import_objects(space, list(map(json.loads, RELEASED.read_text().splitlines())))["success"]
    return server.spaces[space]


def sample_sizes(objects):
    searches = (objects[f"released.{name}"]["attributes"] for name in ("files", "unread"))
    return [(one["tabs"][0]["attributes"] if "tabs" in one else one).get("sampleSize") for one in searches]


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


@pytest.mark.parametrize("space", ["default", "legal"])
@pytest.mark.parametrize("model_version", [NO_SAMPLE_SIZE, SAMPLE_SIZE, COPIED_TO_A_TAB, MOVED_TO_A_TAB])
@pytest.mark.parametrize("is_upgrade", [False, True])
def test_every_version_of_kibana_gets_the_newest_objects_that_it_takes(server, space, model_version, is_upgrade):
    if space == "legal":
        install_as_released(server, "has-taken-the-ids")
    if is_upgrade:
        install_as_released(server, space)
    server.upgrade(model_version)

    objects = install(server, space)

    assert "body" in unfetched(objects["released"])
    assert sample_sizes(objects) == [None if model_version == NO_SAMPLE_SIZE else 50] * 2
    ids = {saved["id"] for saved in objects.values()}
    assert {reference["id"] for saved in objects.values() for reference in saved["references"]} <= ids
    assert len(ids) == len(OBJECTS)


def test_the_searches_get_their_sample_size_once_kibana_takes_it_and_are_then_left_alone(server):
    server.model_version = NO_SAMPLE_SIZE
    install(server)
    server.upgrade(MOVED_TO_A_TAB)

    assert sample_sizes(install(server)) == [50, 50]

    server.requests.clear()
    install(server)
    assert not any("overwrite" in request.query for request in server.requests)


def test_a_data_view_that_discover_has_saved_with_its_counts_is_still_updated(server):
    view = install_as_released(server)["released"]["attributes"]
    view |= {"fieldAttrs": '{"size":{"count":2}}', "fields": "[]", "runtimeFieldMap": "{}", "allowHidden": False}
    view["sourceFilters"] = view["sourceFilters"].replace(" ", "")

    assert "body" in unfetched(install(server)["released"])


def tab(saved):
    return saved["attributes"]["tabs"][0]


EDITS = {
    "a label": ("released", lambda saved: saved["attributes"].update(fieldAttrs='{"size":{"customLabel":"Bytes"}}')),
    "a time field": ("released", lambda saved: saved["attributes"].update(timeFieldName="updated_at")),
    "no formats": ("released", lambda saved: saved["attributes"].update(fieldFormatMap="{}")),
    "a title": ("released.files", lambda saved: saved["attributes"].update(title="Mine")),
    "columns beside the tab": ("released.files", lambda saved: saved["attributes"].update(columns=["path"])),
    "columns in the tab": ("released.files", lambda saved: tab(saved)["attributes"].update(columns=["path"])),
    "the chart": ("released.files", lambda saved: tab(saved)["attributes"].update(hideChart=False)),
    "a row height": ("released.files", lambda saved: tab(saved)["attributes"].update(rowHeight=0)),
    "a sample size": ("released.files", lambda saved: tab(saved)["attributes"].update(sampleSize=500)),
    "the tab's name": ("released.files", lambda saved: tab(saved).update(label="Mine")),
    "a second tab": ("released.files", lambda saved: saved["attributes"]["tabs"].append(tab(saved))),
    "another data view": ("released.files", lambda saved: saved["references"][0].update(id="mine")),
    "a tag": ("released.files", lambda saved: saved["references"].append({"name": "t", "type": "tag", "id": "t"})),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_object_is_kept_while_the_others_are_updated(server, edit):
    server.model_version = COPIED_TO_A_TAB
    objects, (name, change) = install_as_released(server), EDITS[edit]
    change(objects[name])
    edited = deepcopy(objects[name])

    install(server)

    assert (objects[name], sample_sizes(objects)[1]) == (edited, 50)


def test_whoever_brings_the_large_fields_back_keeps_them(server):
    view = install(server)["released"]
    kept = [{"value": name} for name in unfetched(view) if name not in ("body", "headings", "properties")]
    view["attributes"]["sourceFilters"] = json.dumps(kept)

    assert "body" not in unfetched(install(server)["released"])
