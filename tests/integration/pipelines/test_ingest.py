import sys

import pytest

from pipelines.index.schema import ingest

EVERY_SPACE = "".join(filter(str.isspace, map(chr, range(0x20, sys.maxunicode + 1))))
MESSY = f" \tbro\ufffdken \ufffd\r\n words{EVERY_SPACE}and\u3000more\xa0"


def test_every_body_is_cleaned_as_the_preview_says(rig, folder):
    rig.add(folder).write("/a.txt", MESSY.encode())

    rig.sync()

    assert rig.texts()["/a.txt"] == ingest.preview(MESSY) == "broken words and more"


def test_a_users_processor_is_kept_and_applied_and_maps_nothing(rig, folder):
    rig.add(folder).write("/a.txt", b"alpha")
    rig.add_processor({"set": {"field": "seen_at", "value": "{{path}}"}})
    edited = rig.pipeline()
    rig.sync()
    folder.move("/a.txt", "/b.txt")

    rig.sync()

    assert rig.pipeline() == edited
    assert rig.files()["/b.txt"]["seen_at"] == "/b.txt"
    assert "seen_at" not in str(rig.request("GET", "/{}/_mapping"))


@pytest.mark.parametrize(
    "theirs",
    [
        {"processors": []},
        {"description": "From Workplace Search", "processors": [{"trim": {"field": "body"}}]},
        ingest.marked(ingest.DEFINITION) | {"on_failure": [{"set": {"field": "oops", "value": "yes"}}]},
    ],
)
def test_a_pipeline_that_is_not_just_ours_is_left_alone(rig, folder, theirs):
    rig.add(folder)
    rig.request("PUT", "/_ingest/pipeline/{}", theirs)

    rig.source()

    assert rig.pipeline() == theirs


@pytest.mark.proxy("cluster")
def test_another_version_of_ours_is_replaced_once(rig, folder):
    rig.add(folder)
    rig.request("PUT", "/_ingest/pipeline/{}", ingest.marked({"description": "Earlier", "processors": []}))

    rig.source()
    rig.source()

    assert rig.pipeline() == ingest.marked(ingest.DEFINITION)
    assert sum(request.method == "PUT" and "_ingest" in request.path for request in rig.cluster.requests) == 1


def test_a_processor_that_demands_a_body_breaks_nothing(rig, folder):
    rig.add(folder).write("/deep/a.txt", b"alpha")
    folder.write("/nothing.txt", b"")
    rig.add_processor({"uppercase": {"field": "body"}})

    rig.sync()

    assert rig.texts() == {"/deep/a.txt": "ALPHA", "/nothing.txt": None}
    assert rig.statuses()["/nothing.txt"] == "empty"


@pytest.mark.parametrize(
    ("processor", "cause"), [({"fail": {"message": "no thanks"}}, "no thanks"), ({"drop": {}}, "dropped")]
)
def test_a_file_that_the_pipeline_refuses_is_failed_and_the_rest_go_in(rig, folder, processor, cause):
    rig.add(folder).write("/a.txt", b"alpha")
    folder.write("/b.txt", b"beta")
    rig.add_processor({name: options | {"if": "ctx.body == 'beta'"} for name, options in processor.items()})

    assert rig.sync().read == {"ok": 1, "failed": 1}
    assert cause in rig.files()["/b.txt"]["extraction"]["reason"]


def test_text_that_a_processor_moves_elsewhere_survives_a_rename(rig, cloud):
    rig.add(cloud).write("/a.txt", b"alpha")
    rig.add_processor({"rename": {"field": "body", "target_field": "content", "ignore_missing": True}})
    rig.sync()
    cloud.move("/a.txt", "/b.txt")

    rig.sync()

    assert rig.files()["/b.txt"]["content"] == "alpha"
