"""Migrations, on a recording of what the release with format 3 really stored."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from docferry.app.status import NEEDS_MIGRATION, status_of
from docferry.cli.commands.sync import run_jobs
from docferry.config import load_config
from docferry.migrator import Migrator
from docferry.wiring import Sources, open_catalog
from pipelines.index import ClusterError
from pipelines.index.schema.formats import FORMAT
from sync.errors import SyncError
from sync.progress import Progress
from sync.rebuild.run import rollback
from sync.request import JobRequest
from sync.store.lease import Lease
from tests.support import releases
from tests.support.releases import ANN, BOB
from tests.support.server import Reply

RECORDING = Path(__file__).parents[3] / "data/format-3.ndjson"
SOURCES = ("drive", "box", "wiki")


@pytest.fixture(autouse=True)
def released(rig, drive, dropbox, monkeypatch):
    monkeypatch.setattr("sync.rebuild.migration.RETIREMENT_DELAY", 0)
    releases.set_up_sources(rig, drive, dropbox)
    releases.lose_files(dropbox)
    releases.restore(rig, RECORDING)
    catalog(rig).prepare()


def catalog(rig):
    return open_catalog(load_config(rig.config_file))


def migrate(rig, name):
    return Sources(load_config(rig.config_file), [name]).migrate(name, Progress())


def sync(rig, *names):
    return {report.source: report for report in run_jobs(load_config(rig.config_file), names, JobRequest())}


def formats(rig, name):
    """Of each of a source's indexes, by its role."""
    indexes = rig.request("GET", f"/{{}}.{name}.*").values()
    roles = (max(index["aliases"], key=len).removeprefix(rig.prefix).rpartition(".")[2] for index in indexes)
    return {
        "serving" if role == f"-{name}" else role: index["mappings"]["_meta"]["format"]
        for role, index in zip(roles, indexes, strict=True)
    }


def records(rig):
    rig.request("POST", "/{}.state/_refresh")
    return {hit["_id"]: hit["_source"] for hit in rig.request("GET", "/{}.state/_search?size=100")["hits"]["hits"]}


def findings(rig):
    asked = [("watch", ANN), ("watch", BOB), ("Bergen", ANN), ("bonus", BOB), ("bonus", ANN), ("cargo", None)]
    return [sorted(rig.search(*one)) for one in asked]


FINDINGS = [["/Crew/rota.txt"], [], ["/Crew/tides.html", "/tides.html"], ["/Pay"], [], ["/kept.txt", "/lost.txt"]]


def test_every_document_and_record_comes_through_with_no_request_to_a_source_or_tika(rig, drive, dropbox):
    before, state = {name: rig.documents(name) for name in SOURCES}, records(rig)

    assert [migrate(rig, name) for name in SOURCES] == [True, True, True]

    assert drive.requests == dropbox.requests == rig.tika.requests == []
    for name in SOURCES:
        assert formats(rig, name) == {"serving": FORMAT, "previous": 3}
        assert state.get(f"cursor:{name}", {}).get("index") in (None, catalog(rig).index(name).info.id)
        after = rig.documents(name)
        assert all(document["sync"].pop("size") for document in after.values())
        for document in (*after.values(), *before[name].values()):  # It is cut anew from the body, which shouts.
            document["description"] = document.get("description", "").lower()
        for own in (document["sync"] for document in after.values() if "pushed" in document["sync"]):
            own["pushed"] = own["pushed"].replace(',"had_own_readers":false', "")  # A later field, at its default.
        assert after == before[name]
    assert {key: record for key, record in records(rig).items() if record} == {k: v for k, v in state.items() if v}
    assert findings(rig) == FINDINGS
    assert [migrate(rig, name) for name in SOURCES] == [False, False, False]


def test_the_first_sync_migrates_by_itself_and_keeps_holds_and_history(rig, drive, dropbox):
    config = load_config(rig.config_file)
    before = status_of(config, catalog(rig), "box", 10)
    assert NEEDS_MIGRATION in before.warnings

    first, second = sync(rig), sync(rig)

    assert [formats(rig, name)["serving"] for name in SOURCES] == [FORMAT] * 3
    assert (drive.downloads, dropbox.downloads, rig.extractions) == (0, 0, 0)
    assert [first[name].completed for name in SOURCES] == [True, False, True], "the hold stands"
    assert {report.kind for report in second.values()} == {"incremental"}
    after = status_of(config, catalog(rig), "box", 10)
    assert (after.held_paths, after.warnings) == (["/lost.txt", "/unreadable.txt"], [])
    assert after.jobs[2:] == before.jobs
    assert findings(rig) == FINDINGS


def test_searches_jobs_and_pushes_go_on_meanwhile_and_their_changes_are_kept(rig, drive):
    def meanwhile(request, answer):
        found.append(findings(rig))
        drive.unshare("/Crew", ANN)
        rig.sync("drive")
        Sources(load_config(rig.config_file), []).custom_store("wiki").push([{"title": "New", "body": "fresh"}])
        return answer()

    found = []
    rig.cluster.fail(".wiki.next/_bulk", lambda request, answer: migrate(rig, "drive") and answer(), times=1)
    rig.cluster.fail(".drive.next/_bulk", meanwhile, times=1)

    assert migrate(rig, "wiki")

    assert found == [FINDINGS]
    assert [formats(rig, name)["serving"] for name in ("drive", "wiki")] == [FORMAT, FORMAT]
    assert (rig.search("watch", ANN), rig.search("fresh", ANN)) == ([], ["/New"])


def test_a_rollback_still_undoes_the_last_rebuild_and_the_next_sync_migrates_that_index(rig):
    sync(rig, "drive")
    assert rig.texts("drive")["/Crew/rota.txt"] == "NIGHT WATCH"

    rollback(catalog(rig), "drive", Progress())

    assert formats(rig, "drive") == {"serving": 3, "previous": FORMAT}
    report = sync(rig, "drive")["drive"]
    assert (report.kind, report.downloaded, formats(rig, "drive")) == (
        "incremental",
        0,
        {"serving": FORMAT, "previous": FORMAT},
    )
    assert rig.texts("drive")["/Crew/rota.txt"] == "night watch"


@pytest.mark.parametrize("step", [".next/_bulk", "/_aliases"])
def test_a_kill_is_harmless(rig, drive, step):
    def kill(request, answer):
        reply = answer()
        process.kill()
        return reply

    rig.sync("drive")
    rig.cluster.fail(step, kill, times=1)
    with subprocess.Popen([sys.executable, "-m", "docferry", "sync", "drive", "-c", rig.config_file]) as process:
        assert process.wait() == -9
    assert findings(rig) == FINDINGS
    rig.cluster.requests.clear()

    report = sync(rig, "drive")["drive"]

    assert (report.completed, report.kind, drive.downloads) == (True, "incremental", 0)
    assert rig.writes == [], "what was copied before the kill is not copied again"
    assert formats(rig, "drive") == {"serving": FORMAT, "previous": 3}
    assert findings(rig) == FINDINGS


def test_a_migration_that_would_lose_text_changes_nothing_and_fails_the_sync(rig):
    before = rig.documents("wiki")
    rig.add_processor({"drop": {"if": "ctx.name == 'Knots'"}})

    report = sync(rig, "wiki")["wiki"]

    assert not report.completed
    assert "could not be migrated" in report.error
    assert "2 files with text where the serving one has 3" in report.error
    assert (formats(rig, "wiki"), rig.documents("wiki")) == ({"serving": 3}, before)


def test_a_source_that_is_down_is_migrated_all_the_same(rig, drive):
    drive.fail("", Reply(500))

    assert not sync(rig, "drive")["drive"].completed
    assert formats(rig, "drive")["serving"] == FORMAT


def test_the_analyzer_and_replicas_stay_and_a_query_that_found_nothing_before_is_no_obstacle(rig):
    rig.config["elasticsearch"]["analyzer"] = "standard"
    rig.config["sources"]["wiki"]["must_find"] = ["bowline", "long gone"]
    rig.request("PUT", "/{}-wiki/_settings", {"number_of_replicas": 3})

    assert migrate(rig, "wiki")

    info = catalog(rig).index("wiki").info
    assert (info.analyzer, info.shard_settings["number_of_replicas"]) == (None, "3")


def test_a_query_that_only_the_old_index_finds_is_an_obstacle(rig):
    rig.config["sources"]["wiki"]["must_find"] = ["bowline"]
    rig.add_processor({"set": {"field": "body", "value": "x"}})

    with pytest.raises(SyncError, match="finds nothing for 'bowline'"):
        migrate(rig, "wiki")


def test_a_sync_leaves_the_migration_to_a_process_that_is_at_it(rig):
    with Lease(catalog(rig).state, "wiki", "rebuild").held():
        assert sync(rig, "wiki")["wiki"].completed

    assert formats(rig, "wiki") == {"serving": 3}


def test_in_the_service_one_failing_migration_stops_no_other_and_is_tried_again_only_later(rig):
    rig.cluster.fail(".box.next/_bulk", Reply(500, {"error": "no"}))
    config, migrated = load_config(rig.config_file), []
    migrator = Migrator(Sources(config, SOURCES), threading.Event(), migrated.append)

    migrator.migrate_due()
    rig.cluster.heal()
    migrator.migrate_due()

    assert (migrated, formats(rig, "box")["serving"]) == (["drive", "wiki"], 3)


def test_a_format_that_was_never_released_is_refused(rig):
    rig.request("PUT", "/{}-wiki/_mapping", {"_meta": {"format": 2}})

    with pytest.raises(ClusterError, match="no release of docferry has written"):
        migrate(rig, "wiki")
