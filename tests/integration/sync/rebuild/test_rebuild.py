import pytest

from docferry.config import load_config
from docferry.wiring import open_catalog
from sync.errors import SyncError
from sync.progress import Progress
from sync.rebuild import run as rebuild
from sync.store.lease import Lease
from tests.support.server import Reply

ANN = "ann@example.com"


@pytest.fixture
def synced(rig, drive):
    for name in ("alpha", "beta", "gamma"):
        drive.write(f"/Folder/{name}.txt", f"{name} words".encode())
    drive.share("/Folder", ANN)
    rig.add(drive)
    rig.sync()
    return drive


def catalog(rig):
    return open_catalog(load_config(rig.config_file))


def run_rebuild(rig, must_find=()):
    rebuild.rebuild(catalog(rig), "files", must_find, Progress(), extract=False)


def aliases(rig):
    """By generation, without the prefix."""
    found = rig.request("GET", "/{}.files.*/_alias")
    return {index[-1]: {alias.removeprefix(rig.prefix) for alias in about["aliases"]} for index, about in found.items()}


@pytest.mark.proxy("cluster")
def test_a_new_pipeline_and_analyzer_reach_old_documents_with_no_download(rig, synced):
    rig.add_processor({"uppercase": {"field": "body", "ignore_missing": True}})
    rig.config["elasticsearch"]["analyzer"] = "standard"
    downloads = synced.downloads
    assert rig.search("word")

    done = rig.run("rebuild", "files")

    assert (done.returncode, "with 3 files" in done.stdout) == (0, True)
    assert aliases(rig) == {"1": {".files.previous"}, "2": {"", "-files"}}
    assert sum("/_aliases" in request for request in rig.cluster.requests) == 2, "the first start-up's, and one switch"
    assert rig.texts()["/Folder/alpha.txt"] == "ALPHA WORDS"
    assert (rig.search("word"), len(rig.found_by(ANN))) == ([], 3)
    assert (rig.sync().kind, synced.downloads) == ("incremental", downloads)

    run_rebuild(rig)
    assert aliases(rig).keys() == {"2", "3"}


@pytest.mark.proxy("cluster")
def test_search_and_jobs_go_on_during_a_rebuild_and_their_changes_are_kept(rig, synced):
    def meanwhile(request, answer):
        found.append(rig.search("words"))
        synced.delete("/Folder/beta.txt")
        synced.unshare("/Folder", ANN)
        synced.write("/new.txt", b"new")
        rig.sync()
        return answer()

    found = []
    rig.cluster.fail(".next/_bulk", meanwhile, times=1)

    run_rebuild(rig)

    assert len(found[0]) == 3
    assert rig.texts().keys() == {"/Folder/alpha.txt", "/Folder/gamma.txt", "/new.txt"}
    assert rig.found_by(ANN) == set()


@pytest.mark.parametrize(
    ("processor", "must_find", "cause"),
    [
        ({"script": {"source": "ctx.body = ctx.title = 'x'"}}, ["words"], "finds nothing for 'words'"),
        ({"drop": {"if": "ctx.name == 'beta.txt'"}}, [], "2 files with text where the serving one has 3"),
        ({"remove": {"field": "_allow_access_control"}}, [], "0 files with readers"),
        ({"remove": {"field": "type"}}, [], "0 files where the serving one has 3"),
    ],
)
def test_a_rebuild_that_fails_a_serving_check_changes_nothing(rig, synced, processor, must_find, cause):
    run_rebuild(rig)
    before = aliases(rig), rig.documents()
    rig.add_processor(processor)

    with pytest.raises(SyncError, match=cause):
        run_rebuild(rig, must_find)

    assert (aliases(rig), rig.documents()) == before


@pytest.mark.proxy("cluster")
def test_a_rebuild_that_broke_off_leaves_search_alone_and_the_next_one_cleans_up(rig, synced):
    rig.cluster.fail(".next/_bulk", Reply(500, {"error": "no"}))
    assert rig.run("rebuild", "files").returncode == 1
    rig.cluster.heal()
    assert (aliases(rig)["2"], len(rig.search("words"))) == ({".files.next"}, 3)

    run_rebuild(rig)

    assert aliases(rig) == {"1": {".files.previous"}, "2": {"", "-files"}}


@pytest.mark.proxy("tika")
def test_extract_reads_every_file_again_while_its_text_stays(rig, synced):
    def look(request, answer):
        found.append(len(rig.search("words")))
        return answer()

    found = []
    rig.tika.fail("words", look)

    assert rig.run("rebuild", "files", "--extract").returncode == 0

    assert found == [3, 3, 3]
    assert set(rig.statuses().values()) == {"ok"}


def test_a_rollback_brings_back_nothing_deleted_or_unshared_and_loses_nothing_newer(rig, synced):
    ours = rig.pipeline()
    synced.write("/untouched.txt", b"untouched")
    rig.sync()
    rig.add_processor({"uppercase": {"field": "body", "ignore_missing": True}})
    run_rebuild(rig)
    rig.request("PUT", "/_ingest/pipeline/{}", ours)
    synced.delete("/Folder/beta.txt")
    synced.write("/Folder/gamma.txt", b"newer")
    synced.unshare("/Folder", ANN)
    rig.sync()
    assert rig.texts()["/untouched.txt"] == "UNTOUCHED"

    assert rig.run("rollback", "files").returncode == 0

    assert aliases(rig) == {"1": {"", "-files"}, "2": {".files.previous"}}
    assert rig.texts() == {
        "/untouched.txt": "untouched",
        "/Folder/alpha.txt": "alpha words",
        "/Folder/gamma.txt": "newer",
    }
    assert rig.found_by(ANN) == set()
    assert (rig.sync().kind, rig.sync().downloaded) == ("incremental", 0)


def test_there_is_no_rollback_before_a_rebuild(rig, synced):
    done = rig.run("rollback", "files")

    assert (done.returncode, "no previous index" in done.stderr) == (1, True)


def test_a_dropped_index_is_not_replaced_by_the_stale_one_before_it(rig, synced):
    run_rebuild(rig)
    rig.request("DELETE", "/{}.files.2")

    assert rig.sync().downloaded == 3


def test_remove_leaves_no_trace_of_a_source_that_is_no_longer_configured(rig, synced, folder, tmp_path):
    run_rebuild(rig)
    rig.add(folder, "files-2").write("/a.txt", b"alpha")
    rig.sync("files-2")
    del rig.config["sources"]["files"]
    (tmp_path / "config.secrets").mkdir()
    (secret := tmp_path / "config.secrets/files").write_text("a token")

    assert rig.run("remove", "files").returncode == 1, "nobody said yes"
    assert aliases(rig)
    assert rig.run("remove", "files", "--yes").returncode == 0

    assert set(rig.request("GET", "/{}*")) == {f"{rig.prefix}.state", f"{rig.prefix}.files-2.1"}
    assert all(hit["_id"].endswith(":files-2") for hit in rig.request("GET", "/{}.state/_search")["hits"]["hits"])
    assert not secret.exists()
    assert [rig.run("remove", name, "--yes").returncode for name in ("files", "*")] == [2, 2]
    assert rig.texts("files-2")


def test_a_source_is_not_removed_under_a_running_job(rig, synced):
    with Lease(catalog(rig).state, "files", "fill").held(), pytest.raises(SyncError, match="already reading files"):
        rebuild.remove(catalog(rig), "files")

    assert rig.texts()


@pytest.mark.proxy("cluster")
def test_a_switch_that_lands_after_its_error_loses_no_index(rig, synced):
    late = []
    rig.cluster.fail("/_aliases", lambda request, answer: late.append(answer) or Reply(504))

    assert rig.run("rebuild", "files").returncode == 1
    late[0]()

    assert (aliases(rig)["2"], len(rig.search("words"))) == ({"", "-files"}, 3)


@pytest.mark.proxy("tika")
def test_a_rollback_restores_text_that_a_new_extraction_failed_on(rig, synced):
    rig.tika.fail("beta", Reply(500))
    rig.run("rebuild", "files", "--extract")
    assert rig.statuses()["/Folder/beta.txt"] == "failed"

    assert rig.run("rollback", "files").returncode == 0

    assert rig.texts()["/Folder/beta.txt"] == "beta words"
