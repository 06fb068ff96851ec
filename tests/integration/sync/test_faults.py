"""Faults lose nothing, and are not blamed on files."""

import io
import json
import os
import threading
from contextlib import closing

import pytest

from pipelines.extract.settings import TikaSettings
from pipelines.extract.tika.pool import Tika
from pipelines.index import ClusterError
from tests.support import fork_server
from tests.support.rig import is_extraction
from tests.support.server import Proxy, Reply, cut_short, hang_up

TOO_LARGE = Reply(413, b"Too large")
TEXTS = {f"/folder/{number:02}.txt": f"text number {number:02}" for number in range(24)}
OUTAGES = [Reply(503), hang_up, cut_short]


def fill(rig, source):
    for path, text in TEXTS.items():
        source.write(path, text.encode())
    return rig.add(source)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("fault", OUTAGES)
def test_a_listing_that_breaks_off_deletes_nothing(rig, cloud, fault, full):
    fill(rig, cloud)
    rig.sync()
    for path in list(TEXTS)[:10]:
        cloud.delete(path)
    cloud.fail(cloud.is_listing, fault, after=2)

    report = rig.try_sync(full=full)

    assert not report.completed
    assert "un again" in report.error
    assert rig.texts() == TEXTS
    cloud.heal()
    rig.sync()
    assert rig.texts() == dict(list(TEXTS.items())[10:])


@pytest.mark.parametrize("fault", [*OUTAGES, Reply(429)])
def test_a_passing_fault_is_not_noticed(rig, cloud, fault):
    fill(rig, cloud)
    cloud.fail(cloud.is_listing, fault, after=1, times=2)
    cloud.fail(cloud.is_download, fault, after=3, times=2)

    rig.sync()

    assert rig.texts() == TEXTS


def test_a_token_that_expires_in_mid_job_is_renewed(rig, cloud):
    def expire(request, answer):
        cloud.expire_tokens()
        return answer()

    fill(rig, cloud)
    cloud.fail(cloud.is_listing, expire, after=2, times=1)
    cloud.fail(cloud.is_download, expire, after=20, times=1)

    rig.sync()

    assert rig.texts() == TEXTS


def test_a_long_retry_after_stops_the_job_and_all_requests(rig, cloud):
    fill(rig, cloud)
    cloud.fail(cloud.is_listing, Reply(429, headers={"Retry-After": 3600}))

    assert "wait 60 minutes" in rig.try_sync().error
    assert sum(map(cloud.is_listing, cloud.requests)) == 1


@pytest.mark.parametrize("fault", OUTAGES)
@pytest.mark.parametrize("working", [0, 5])
def test_when_downloads_stop_working_files_stay_pending(rig, cloud, fault, working):
    fill(rig, cloud)
    cloud.fail(cloud.is_download, fault, after=working)

    assert not rig.try_sync().completed
    assert list(rig.statuses().values()).count("pending") == len(TEXTS) - working

    cloud.heal()
    assert rig.sync().downloaded == len(TEXTS) - working
    assert rig.texts() == TEXTS


def test_one_file_that_the_source_fails_on_stops_nothing_and_is_tried_again(rig, cloud):
    fill(rig, cloud)
    bad = cloud.write("/bad.txt", b"unlucky")
    cloud.fail(lambda request: cloud.is_download(request) and getattr(bad, "rev", bad.id) in request, Reply(500))

    assert rig.sync().read == {"ok": len(TEXTS), "failed": 1}
    assert "HTTP 500" in rig.files()["/bad.txt"]["extraction"]["reason"]
    assert rig.sync().read == {"failed": 1}
    assert rig.sync().read == {}, "the third try waits a while"

    cloud.heal()
    cloud.write("/bad.txt", b"mended")
    rig.sync()
    assert rig.texts()["/bad.txt"] == "mended"


def test_bytes_that_lack_their_listed_hash_are_never_indexed(rig, cloud):
    def shorten(request, answer):
        reply = answer()
        reply.body = reply.body.removesuffix(b" and its end")
        return reply

    fill(rig, cloud)
    cloud.write("/short.txt", b"a beginning and its end")
    cloud.fail(cloud.is_download, shorten)

    rig.sync()

    assert rig.texts() == TEXTS | {"/short.txt": None}


@pytest.mark.proxy("tika")
@pytest.mark.parametrize("fault", [Reply(503), hang_up, Reply(200, b"<html>A web server</html>")])
def test_while_tika_is_down_files_are_findable_by_name_and_stay_pending(rig, folder, fault):
    fill(rig, folder)
    rig.tika.fail("", fault)

    report = rig.try_sync()

    assert rig.tika.url in report.error
    assert "tika.url" in report.error
    assert rig.statuses() == dict.fromkeys(TEXTS, "pending")
    assert rig.search("07.txt") == ["/folder/07.txt"]
    rig.tika.heal()
    rig.sync()
    assert rig.texts() == TEXTS


@pytest.mark.proxy("tika")
def test_old_text_stays_until_the_new_arrives(rig, folder):
    rig.add(folder).write("/a.txt", b"old")
    rig.sync()
    folder.write("/a.txt", b"newer")
    rig.tika.fail("", hang_up)

    rig.try_sync()

    assert (rig.texts(), rig.statuses()) == ({"/a.txt": "old"}, {"/a.txt": "pending"})


@pytest.mark.proxy("tika")
def test_a_file_that_kills_tika_is_singled_out(rig, folder):
    def die(request, answer):
        rig.tika.fail(is_extraction, hang_up, times=1)  # And it takes a bystander with it.
        raise ConnectionAbortedError

    fill(rig, folder).write("/poison.txt", b"poison")
    rig.tika.fail("poison", die, times=1)
    rig.tika.fail("poison", hang_up)

    assert rig.sync().read == {"ok": len(TEXTS), "failed": 1}
    assert rig.statuses()["/poison.txt"] == "failed"
    assert rig.sync().downloaded == 0


@pytest.mark.proxy("tika")
def test_a_file_that_kills_tika_is_singled_out_even_as_the_only_one(rig, folder, monkeypatch):
    def die(request, answer):
        rig.tika.fail("Are you there", hang_up, times=1)  # It takes a moment to come back.
        raise ConnectionAbortedError

    monkeypatch.setattr("pipelines.extract.tika.pool.RESTART_TIMEOUT", 60)
    rig.add(folder).write("/poison.txt", b"poison")
    rig.tika.fail("poison", die)

    assert rig.sync().read == {"failed": 1}


@pytest.mark.proxy("tika")
def test_a_file_that_hangs_tika_meets_its_deadline(rig, folder, hang):
    rig.add(folder, extraction={"timeout": "0.2s"}).write("/slow.txt", b"slow")
    rig.tika.fail("slow", hang)

    rig.sync()

    assert "no answer within 0.2 seconds" in rig.files()["/slow.txt"]["extraction"]["reason"]


@pytest.mark.proxy("tika")
def test_a_dead_one_among_several_tika_servers_is_left_out(rig, folder, closed_port):
    fill(rig, folder)
    rig.config["tika"]["url"] = [f"http://127.0.0.1:{closed_port}", rig.tika.url]

    rig.sync()

    assert rig.texts() == TEXTS


@pytest.mark.proxy("tika")
def test_a_tika_server_that_comes_back_is_used_again(rig, services, monkeypatch):
    monkeypatch.setattr("pipelines.extract.tika.pool.RECHECK_INTERVAL", 0)
    with closing(Proxy(services.addresses()["tika"])) as other:
        tika = Tika(TikaSettings(url=[other.url, rig.tika.url]))
        rig.tika.fail(lambda _: True, hang_up)
        tika.wait_until_ready()
        rig.tika.heal()

        for _ in range(500):
            tika.parse(io.BytesIO(b"a memo"), max_characters=100, timeout=20)
            if rig.extractions:
                break

    assert rig.extractions


@pytest.mark.proxy("cluster")
def test_writes_that_a_busy_cluster_rejects_are_sent_again(rig, folder):
    def reject_every_item(request, answer):
        items = [{"create": {"status": 429, "error": {"reason": "queue full"}}}] * (request.body.count(b"\n") // 2)
        return Reply(200, {"errors": True, "items": items})

    fill(rig, folder)
    rig.cluster.fail("/_bulk", Reply(429, {"error": "busy"}), times=1)
    rig.cluster.fail("/_bulk", reject_every_item, times=2)
    rig.cluster.fail(lambda request: "/_bulk" in request.path and len(request.body) > 8000, TOO_LARGE)

    rig.sync()

    assert rig.texts() == TEXTS


@pytest.mark.proxy("cluster")
def test_a_proxy_that_refuses_every_large_request_is_named_as_the_cause(rig, folder):
    fill(rig, folder)
    rig.cluster.fail(lambda request: len(request.body) > 1000, TOO_LARGE)

    with pytest.raises(ClusterError, match="refused a request as too large"):
        rig.sync()


@pytest.mark.proxy("cluster")
def test_a_write_whose_answer_is_lost_is_harmless(rig, folder):
    def lose_the_answer(request, answer):
        answer()
        raise ConnectionAbortedError

    fill(rig, folder)
    rig.source()
    rig.cluster.fail("/_bulk", lose_the_answer, times=1)
    rig.cluster.fail("/_create/", lose_the_answer, times=1)

    rig.sync()

    assert rig.texts() == TEXTS


@pytest.mark.proxy("cluster")
def test_a_partial_search_result_stops_the_job(rig, folder):
    partial = {
        "timed_out": False,
        "_shards": {"total": 2, "successful": 1},
        "hits": {"total": {"value": 0}, "hits": []},
    }
    fill(rig, folder)
    rig.cluster.fail("/_search", Reply(200, partial))

    assert "partial result" in rig.try_sync().error


@pytest.mark.proxy("cluster")
@pytest.mark.parametrize("acknowledged", [1, 2])
def test_a_half_written_rename_that_is_then_undone_leaves_no_trace(rig, cloud, acknowledged):
    cloud.write("/plans/deep/a.txt", b"alpha")
    rig.add(cloud)
    rig.sync()
    before = rig.documents().keys()
    cloud.move("/plans", "/schemes")
    rig.cluster.fail("/_bulk", Reply(500, {"error": "broken"}), after=acknowledged)
    assert not rig.try_sync().completed
    rig.cluster.heal()
    cloud.move("/schemes", "/plans")

    assert rig.sync().kind == "incremental"
    assert rig.documents().keys() == before


@pytest.mark.proxy("cluster")
def test_a_half_written_folder_that_is_then_deleted_leaves_no_trace(rig, cloud):
    rig.add(cloud)
    rig.sync()
    cloud.write("/new/deep/a.txt", b"alpha")
    rig.cluster.fail("/_bulk", Reply(500, {"error": "broken"}), after=1)
    assert not rig.try_sync().completed
    assert rig.documents().keys() == {"/new/deep/a.txt"}
    rig.cluster.heal()
    cloud.delete("/new")

    rig.sync()

    assert rig.documents() == {}


@pytest.mark.proxy("cluster", "tika")
def test_after_a_kill_the_next_run_finishes_and_repeats_no_stored_extraction(rig, folder):
    stored, released = threading.Event(), threading.Event()

    def note(request, answer):
        reply = answer()
        stored.set()
        return reply

    fill(rig, folder)
    rig.tika.fail("number 1", lambda request, answer: released.wait() and answer(), after=9)
    rig.cluster.fail('"body":"text number', note)
    job = fork_server.start("sync", "-c", rig.config_file, stdout=os.devnull, stderr=os.devnull)
    try:
        assert stored.wait(60)
        second = rig.try_sync()
        assert f"Process {job.pid} on " in rig.run("status").stdout
    finally:
        job.kill()
        job.wait()
    released.set()
    assert f"Process {job.pid} on " in second.error
    assert "died while it was reading files" in rig.run("status").stdout
    pending = list(rig.statuses().values()).count("pending")

    assert 0 < rig.sync().downloaded <= pending < len(TEXTS)
    assert rig.texts() == TEXTS


@pytest.fixture
def hang():
    released = threading.Event()
    yield lambda request, answer: released.wait() and answer()
    released.set()


@pytest.mark.proxy("cluster", "tika")
@pytest.mark.parametrize("fault", ["hang", Reply(503), Reply(429, {"error": "busy"}), hang_up])
def test_a_cluster_that_fails_in_mid_fill_loses_nothing_and_blames_no_file(rig, folder, fault, hang, monkeypatch):
    def from_now_on(request, answer):
        monkeypatch.setattr("pipelines.index.store.state.TIMEOUT", 0.2)
        rig.cluster.fail("", hang if fault == "hang" else fault)
        return answer()

    fill(rig, folder)
    monkeypatch.setattr("pipelines.index.cluster.TIMEOUT", 2)
    rig.tika.fail("", from_now_on, times=1)

    assert rig.cluster.url in rig.try_sync().error
    monkeypatch.undo()
    rig.cluster.heal()
    assert set(rig.statuses().values()) == {"pending"}
    rig.sync()
    assert rig.texts() == TEXTS


@pytest.mark.proxy("tika")
@pytest.mark.parametrize("service", ["source", "tika"])
def test_a_service_that_hangs_stops_the_job_and_blames_no_file(rig, drive, service, hang, monkeypatch):
    fill(rig, drive)
    if service == "tika":
        rig.add(drive, extraction={"timeout": "0.3s"})
        monkeypatch.setattr("pipelines.extract.tika.client.PROBE_TIMEOUT", 0.3)
        rig.tika.fail("", hang, after=3)
    else:
        monkeypatch.setattr("connectors.google_drive.api.client.TIMEOUT", 0.3)
        drive.fail(drive.is_download, hang, after=3)

    error = rig.try_sync().error

    assert ("Tika" if service == "tika" else "Google Drive") in error
    assert "failed" not in rig.statuses().values()


@pytest.mark.proxy("tika")
def test_a_tika_that_limits_us_is_waited_for_and_blames_no_file(rig, folder):
    fill(rig, folder)
    rig.tika.fail("number 05", Reply(429), times=3)
    rig.tika.fail("number 06", Reply(429))

    assert "HTTP 429" in rig.try_sync().error
    assert "failed" not in rig.statuses().values()


@pytest.mark.proxy("cluster")
def test_a_lasting_stall_shows_in_status(rig, folder):
    fill(rig, folder)
    rig.sync()
    folder.write("/new.txt", b"new")
    rig.cluster.fail("/_bulk", Reply(429, {"error": "the queue is full"}))
    rig.try_sync()

    (status,) = json.loads(rig.run("status", "--json").stdout)

    assert [job["completed"] for job in status["jobs"]] == [False, True]
    assert "the queue is full" in status["jobs"][0]["error"]
    assert status["last_completed_at"] == status["jobs"][1]["started_at"]
    assert status["files"] == sum(status["statuses"].values()) == len(TEXTS)


@pytest.mark.proxy("tika")
def test_a_tika_that_is_unavailable_for_some_files_blames_none(rig, folder):
    fill(rig, folder)
    rig.tika.fail("number 1", Reply(503))

    assert "HTTP 503" in rig.try_sync().error
    assert "failed" not in rig.statuses().values()


@pytest.mark.proxy("cluster")
def test_a_nodes_fault_on_single_items_blames_no_file(rig, folder):
    def node_closed(request, answer):
        item = {"index": {"status": 500, "error": {"type": "node_closed_exception", "reason": "node closed"}}}
        return Reply(200, {"errors": True, "items": [item] * (request.body.count(b"\n") // 2)})

    fill(rig, folder)
    rig.cluster.fail('"body":"text number', node_closed, times=1)

    assert rig.sync().read == {"ok": len(TEXTS)}


@pytest.mark.proxy("cluster")
def test_a_pipeline_that_is_deleted_in_mid_job_costs_no_text(rig, drive):
    def delete_it_first(request, answer):
        rig.request("DELETE", "/_ingest/pipeline/{}")
        return answer()

    fill(rig, drive)
    rig.sync()
    drive.move("/folder", "/renamed")
    rig.cluster.fail("/_bulk", delete_it_first, times=1)

    assert "does not exist" in rig.try_sync().error
    assert rig.sync().downloaded == 0


@pytest.mark.proxy("cluster")
def test_a_mount_that_drops_in_mid_fill_blames_no_file(rig, folder, tmp_path):
    def unmount(request, answer):
        folder.root.rename(tmp_path / "away")
        folder.root.mkdir()
        return answer()

    fill(rig, folder)
    rig.cluster.fail("fill-lease", unmount, times=1)

    assert "unmounted" in rig.try_sync().error
    assert set(rig.statuses().values()) == {"pending"}
