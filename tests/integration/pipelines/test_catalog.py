import pytest
from structlog.testing import capture_logs

from pipelines.index import ClusterError


def sources_in(rig, name):
    return sorted(hit["_source"].get("source") for hit in rig.request("GET", f"/{name}/_search")["hits"]["hits"])


def test_the_common_alias_covers_the_configured_sources_and_no_state(rig, folder, dropbox):
    rig.add(folder).write("/a.txt", b"alpha")
    rig.add(dropbox, "box").write("/b.txt", b"beta")
    rig.sync()
    rig.sync("box")
    assert sources_in(rig, "{}") == sources_in(rig, "{}-*") == ["box", "files"]

    del rig.config["sources"]["box"]
    with capture_logs() as logs:
        rig.start_up()
    assert [entry["event"].split()[2] for entry in logs if "no longer configured" in entry["event"]] == ["box"]
    assert sources_in(rig, "{}") == ["files"]
    assert sources_in(rig, "{}-box") == ["box"]

    rig.add(dropbox, "box")
    rig.start_up()
    assert sources_in(rig, "{}") == ["box", "files"]


@pytest.mark.parametrize("index", ["{}-files", "{}.state"])
def test_a_newer_format_is_refused(rig, folder, index):
    rig.add(folder)
    rig.source()
    rig.request("PUT", f"/{index}/_mapping", {"_meta": {"format": 99}})

    with pytest.raises(ClusterError, match=r"format 99.*Upgrade"):
        rig.source()


def test_somebody_elses_index_is_not_touched(rig, folder):
    rig.add(folder)
    rig.request("PUT", "/{}.theirs", {"aliases": {f"{rig.prefix}-files": {}}})

    with pytest.raises(ClusterError, match="is not docferry's"):
        rig.source()


@pytest.mark.proxy("cluster")
def test_an_index_that_is_dropped_in_mid_job_is_not_made_again_without_its_mapping(rig, folder):
    def drop_first(request, answer):
        rig.request("DELETE", "/{}.files.1")
        return answer()

    rig.add(folder).write("/a.txt", b"alpha")
    rig.cluster.fail("/_bulk", drop_first, times=1)

    assert not rig.try_sync().completed
    rig.sync()
    assert rig.texts() == {"/a.txt": "alpha"}
