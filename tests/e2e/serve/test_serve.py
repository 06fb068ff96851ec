"""The service, as a process of its own. Waits end when the thing happens, so no test is timed."""

import json
import os
import socket
import stat
import sys
from datetime import UTC, datetime, timedelta

import pytest
import requests

from sync.store.lease import Lease
from tests.support.server import Reply
from tests.support.service import eventually


def test_changes_in_all_three_kinds_of_source_arrive_with_no_command(rig, serve, folder, dropbox, drive):
    sources = {"files": folder, "box": dropbox, "drive": drive}
    for name, source in sources.items():
        rig.add(source, name, schedule={"incremental": "0.3s"} if source is drive else {})
        source.write("/old.txt", b"old")
        source.write("/moving.txt", b"moving")
    service = serve(forked=False)
    eventually(lambda: all(rig.texts(name) == {"/old.txt": "old", "/moving.txt": "moving"} for name in sources))

    for source in sources.values():
        source.write("/deep/new.txt", b"new")
        source.move("/moving.txt", "/moved.txt")
        source.delete("/old.txt")
    eventually(lambda: all(rig.texts(name) == {"/deep/new.txt": "new", "/moved.txt": "moving"} for name in sources))

    assert service.stop() == 0
    assert all({"timestamp", "level", "source"} <= entry.keys() for entry in service.logged("A job completed"))
    assert not service.logged("A job did not complete")
    assert rig.request("GET", "/{}.state/_doc/schedule-lease:*")["_source"] == {}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_a_watch_outlives_a_name_that_is_not_utf8_and_a_dead_cursor(rig, serve, folder, dropbox):
    rig.add(folder)
    rig.add(dropbox, "box")
    service = serve()
    eventually(lambda: len({entry["source"] for entry in service.logged("A job completed")}) == 2)

    folder.write(os.fsdecode(b"/caf\xe9.txt"), b"odd")
    dropbox.cursors.clear()
    dropbox.write("/first.txt", b"first")
    eventually(lambda: len(rig.files()) == len(rig.files("box")) == 1)
    folder.write("/backup.txt~", b"later")
    dropbox.write("/later.txt", b"later")
    eventually(lambda: "later" in rig.texts().values() and "later" in rig.texts("box").values())


@pytest.mark.proxy("tika")
def test_a_long_fill_holds_up_no_reconcile_and_a_failing_source_no_other(
    rig, serve, folder, dropbox, drive, gate, set_limit
):
    set_limit("sync.fill.pool.BATCH_TIMEOUT", 0.05)
    rig.add(folder).write("/slow.txt", b"slow")
    folder.write("/going.txt", b"going")
    rig.add(drive, "drive").revoked = True
    rig.add(dropbox, "box").write("/a.txt", b"alpha")
    rig.tika.fail("slow", lambda request, answer: gate.wait() and answer())
    service = serve()
    eventually(lambda: rig.texts() == {"/slow.txt": None, "/going.txt": "going"})

    folder.delete("/going.txt")
    folder.write("/new.txt", b"new")
    eventually(lambda: rig.files().keys() == {"/slow.txt", "/new.txt"} and rig.texts("box") == {"/a.txt": "alpha"})
    assert service.logged("A job did not complete")[0]["source"] == "drive"

    gate.set()
    eventually(lambda: rig.texts() == {"/slow.txt": "slow", "/new.txt": "new"})


@pytest.mark.proxy("tika")
def test_sigterm_ends_it_in_mid_request_and_leaves_nothing_to_wait_for(rig, serve, folder, gate, set_limit):
    set_limit("docferry.service.JOB_STOP_TIMEOUT", 0)
    rig.add(folder).write("/slow.txt", b"slow")
    rig.tika.fail("slow", lambda request, answer: gate.wait() and answer(), times=1)
    service = serve()
    eventually(lambda: rig.extractions)

    assert service.stop() == 0

    assert rig.request("GET", "/{}.state/_doc/fill-lease:files")["_source"]["expires"] == 0
    rig.sync()
    assert rig.texts() == {"/slow.txt": "slow"}


def test_a_second_copy_stands_by_and_takes_over_the_jobs_and_the_port(rig, serve, folder):
    rig.add(folder, schedule={"incremental": "0.2s"})
    first = serve()
    eventually(lambda: first.logged("A job completed"))
    second = serve()
    eventually(lambda: second.logged("Standing by, and running no jobs"))
    folder.write("/a.txt", b"alpha")
    jobs = len(first.logged("A job completed"))
    eventually(lambda: len(first.logged("A job completed")) > jobs + 2)
    assert not second.logged("A job completed") + second.logged("A job did not complete")

    first.process.kill()
    folder.write("/b.txt", b"beta")

    eventually(lambda: rig.texts() == {"/a.txt": "alpha", "/b.txt": "beta"})
    eventually(lambda: requests.get(f"{second.url}/healthz").ok)


def test_a_full_job_that_was_missed_is_made_up_and_one_that_is_not_due_waits(rig, serve, drive):
    rig.add(drive, schedule={"full": "0 3 * * *"})
    rig.add(drive, "fresh", schedule={"full": "0 3 29 2 *"})
    for name in ("files", "fresh"):
        rig.sync(name)
    past = rig.request("GET", "/{}.state/_doc/history:files")["_source"]
    rig.request(
        "PUT", "/{}.state/_doc/history:files", past | {"last_full_at": str(datetime.now(UTC) - timedelta(days=2))}
    )

    service = serve()

    eventually(lambda: service.logged("A job completed"))
    service.stop()
    assert [(entry["source"], entry["kind"]) for entry in service.logged("A job completed")] == [("files", "full")]


def test_it_goes_on_through_a_rebuild_and_a_dropped_index(rig, serve, folder):
    rig.add(folder).write("/a.txt", b"alpha")
    serve()
    eventually(lambda: rig.texts() == {"/a.txt": "alpha"})
    assert rig.run("rebuild", "files").returncode == 0
    rig.request("DELETE", "/{}.files.2")

    folder.write("/b.txt", b"beta")

    eventually(lambda: rig.texts() == {"/a.txt": "alpha", "/b.txt": "beta"})


@pytest.mark.proxy("cluster", "tika")
def test_health_is_of_the_process_and_metrics_are_behind_the_token(rig, serve, folder, drive):
    rig.add(folder).write("/a.txt", b"alpha")
    rig.sync()
    folder.delete("/a.txt")
    rig.add(drive, "drive").write("/b.txt", b"beta")
    rig.tika.fail("", Reply(404))
    rig.cluster.fail("", Reply(500, {"error": "down"}))
    service = serve()
    eventually(lambda: requests.get(f"{service.url}/healthz").ok)
    assert service.metrics()["docferry_cluster_up",] == 0
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é"}):
        assert requests.get(f"{service.url}/metrics", headers=headers).status_code == 401

    rig.cluster.heal()

    wanted = {("docferry_held_deletions", "files"): 1, ("docferry_pending_files", "drive"): 1}
    eventually(lambda: service.metrics().items() >= wanted.items())
    ages = {name: service.metrics()["docferry_seconds_since_last_good_job", name] for name in ("files", "drive")}
    assert 0 < ages["files"] < ages["drive"] == float("inf")


def test_a_token_is_generated_and_kept_private(rig, serve, folder, tmp_path):
    rig.add(folder)
    del rig.config["serve"]["token"]
    service = serve(env={"DOCFERRY_HOME": str(tmp_path / "home")})
    eventually(lambda: service.logged("Listening"))
    token = tmp_path / "home/serve.token"

    eventually(lambda: service.metrics(token.read_text().strip())["docferry_cluster_up",] == 1)
    assert stat.S_IMODE(token.stat().st_mode) == 0o600
    assert token.read_text().strip() not in (tmp_path / "serve0.log").read_text()


def test_a_port_that_something_else_has_is_an_error(rig, folder):
    rig.add(folder)
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        rig.config["serve"] = {"port": taken.getsockname()[1], "token": "the-token"}

        done = rig.run("serve")

    assert (done.returncode, "Change `serve.host` or `serve.port`" in json.loads(done.stderr)["event"]) == (1, True)


def test_a_slow_mass_deletion_meets_the_brake(rig, serve, folder):
    for number in range(40):
        folder.write(f"/{number}.txt", b"text")
    rig.add(folder, brake={"files": 8})
    service = serve()
    eventually(lambda: service.logged("A job completed"))

    for start in range(0, 20, 5):
        for number in range(start, start + 5):
            folder.delete(f"/{number}.txt")
        eventually(lambda left=35 - start: sum("held_at" not in file["sync"] for file in rig.files().values()) == left)

    eventually(lambda: len(rig.files()) == 40)


def test_a_watch_sees_through_links(rig, serve, folder, tmp_path):
    for number in range(6):
        folder.write(f"/real{number}/a.txt", b"old")
        folder.find(f"/link{number}").symlink_to(f"real{number}")
    folder.write("/one.txt", b"old")
    os.link(folder.find("/one.txt"), folder.find("/other.txt"))
    rig.add(folder, path=str(tmp_path), include="/share/")
    serve()
    eventually(lambda: len(rig.files()) == 8)

    for number in range(6):
        folder.write(f"/real{number}/a.txt", b"new")
    eventually(lambda: list(rig.texts().values()).count("new") == 6)
    folder.write("/one.txt", b"new")
    eventually(lambda: set(rig.texts().values()) == {"new"})


def test_an_interval_counts_from_the_last_job_and_not_from_the_start(rig, serve, drive):
    rig.add(drive, schedule={"full": "1h"})
    rig.sync()
    past = rig.request("GET", "/{}.state/_doc/history:files")["_source"]
    nearly_due = datetime.now(UTC) - timedelta(hours=1, seconds=-1)
    rig.request("PUT", "/{}.state/_doc/history:files", past | {"last_full_at": str(nearly_due)})

    service = serve()

    eventually(lambda: [entry["kind"] for entry in service.logged("A job completed")] == ["full"])


def test_a_fill_by_another_process_is_no_failure(rig, serve, folder):
    rig.add(folder).write("/a.txt", b"alpha")
    with Lease(rig.source().state, "files", "fill").held():
        service = serve()
        eventually(lambda: service.logged("A job completed"))

    assert not service.logged("A job did not complete")
