"""Migrations, on a recording of what the release with format 3 really stored."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from docferry.app.admin.status import NEEDS_MIGRATION, status_of
from docferry.cli.commands.jobs.sync import run_jobs
from docferry.config import load_config
from docferry.migrator import Migrator
from docferry.wiring import Sources, open_catalog
from pipelines.index import ClusterError
from pipelines.index.schema.formats import FORMAT
from sync.errors import SyncError
from sync.progress import Progress
from sync.rebuild.run import rollback
from sync.request import JobRequest
from sync.store.lease import Lease, activity, is_held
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
    return rig.sources(name).migrate(name, Progress())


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


@pytest.mark.proxy("tika")
def test_every_document_and_record_comes_through_with_no_request_to_a_source_or_tika(rig, drive, dropbox):
    before, state = {name: rig.documents(name) for name in SOURCES}, records(rig)

    assert [migrate(rig, name) for name in SOURCES] == [True, True, True]

    assert drive.requests == dropbox.requests == rig.tika.requests == []
    for name in SOURCES:
        assert formats(rig, name) == {"serving": FORMAT, "previous": 3}
        assert state.get(f"cursor:{name}", {}).get("index") in (None, catalog(rig).index(name).info.id)
        after = rig.documents(name)
        assert all(document["sync"].pop("size") for document in after.values())
        assert after == before[name]
    assert {key: record for key, record in records(rig).items() if record} == {k: v for k, v in state.items() if v}
    assert findings(rig) == FINDINGS
    assert [migrate(rig, name) for name in SOURCES] == [False, False, False]


@pytest.mark.proxy("tika")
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


@pytest.mark.proxy("cluster")
def test_searches_jobs_and_pushes_go_on_meanwhile_and_their_changes_are_kept(rig, drive):
    def meanwhile(request, answer):
        found.append(findings(rig))
        drive.unshare("/Crew", ANN)
        rig.sync("drive")
        rig.sources().custom_store("wiki").push([{"title": "New", "body": "fresh"}])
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


@pytest.mark.proxy("cluster")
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
    assert activity(catalog(rig).state, "drive") is None
    assert rig.writes == [], "what was copied before the kill is not copied again"
    assert formats(rig, "drive") == {"serving": FORMAT, "previous": 3}
    assert findings(rig) == FINDINGS


def test_what_a_processor_made_of_a_document_stays_whatever_the_pipeline_is_now(rig):
    knots = rig.documents("wiki")["/Knots"]
    knots["content"] = knots.pop("body")
    rig.request("PUT", "/{}-wiki/_doc/1", knots)
    rig.add_processor({"drop": {}})

    assert migrate(rig, "wiki")

    after = rig.documents("wiki")["/Knots"]
    assert (after["sync"].pop("size") > 0, after) == (True, knots)


def test_a_migration_that_fails_changes_nothing_and_fails_the_sync(rig):
    before = rig.documents("wiki")
    rig.request("PUT", "/_ingest/pipeline/{}", {"processors": [{"drop": {"if": "ctx.name == 'Knots'"}}]})
    rig.request("PUT", "/{}-wiki/_settings", {"final_pipeline": rig.prefix})

    report = sync(rig, "wiki")["wiki"]

    assert (report.completed, "could not be migrated" in report.error, "/Knots" in report.error) == (False, True, True)
    assert (formats(rig, "wiki")["serving"], rig.documents("wiki")) == (3, before)


@pytest.mark.proxy("cluster")
def test_much_that_changed_during_the_copy_is_not_copied_while_jobs_are_paused(rig, drive, monkeypatch):
    def look(request, answer):
        paused.append(is_held(catalog(rig).state, "drive", "reconcile"))
        if len(paused) == 1:
            drive.move("/Crew", "/Hands")
            rig.sync("drive")
        return answer()

    paused = []
    monkeypatch.setattr("sync.rebuild.switch.MAX_PAUSED_COPIES", 1)
    rig.cluster.fail(".next/_bulk", look)

    assert migrate(rig, "drive")

    assert (paused, rig.search("watch", ANN)) == ([False, False], ["/Hands/rota.txt"])


def test_a_source_that_is_down_is_migrated_all_the_same(rig, drive):
    drive.fail("", Reply(500))

    assert not sync(rig, "drive")["drive"].completed
    assert formats(rig, "drive")["serving"] == FORMAT


def test_the_analyzer_and_what_the_operator_added_to_the_index_stay(rig):
    rig.config["elasticsearch"]["analyzer"] = "standard"
    rig.request("PUT", "/{}-wiki/_settings", {"number_of_replicas": 3, "highlight.max_analyzed_offset": 5})
    author = rig.request("GET", "/{}-wiki").popitem()[1]["mappings"]["properties"]["author"]
    author["fields"]["mine"] = {"type": "text"}
    rig.request("PUT", "/{}-wiki/_mapping", {"properties": {"team": {"type": "keyword"}, "author": author}})
    rig.request("PUT", "/{}-wiki/_doc/1", rig.documents("wiki")["/Knots"] | {"team": "deck", "author": "Ann"})

    assert migrate(rig, "wiki")

    info = catalog(rig).index("wiki").info
    settings = catalog(rig).settings_of(info)
    assert (info.analyzer, settings["number_of_replicas"]) == (None, "3")
    assert settings["highlight"] == {"max_analyzed_offset": "5"}
    for query in ("team:deck", "author.mine:ann", "fields.tags:rope"):
        assert rig.request("GET", f"/{{}}-wiki/_count?q={query}")["count"] == 1


def test_only_a_query_that_the_old_index_finds_must_be_found_in_the_new(rig):
    rig.config["sources"]["wiki"]["must_find"] = ["bowline", "vanished"]
    rig.request("PUT", "/_ingest/pipeline/{}", {"processors": [{"set": {"field": "body", "value": "x"}}]})
    rig.request("PUT", "/{}-wiki/_settings", {"final_pipeline": rig.prefix})

    with pytest.raises(SyncError, match="bowline") as failure:
        migrate(rig, "wiki")

    assert "vanished" not in str(failure.value)


def test_a_sync_leaves_the_migration_to_a_process_that_is_at_it(rig):
    with Lease(catalog(rig).state, "wiki", "rebuild").held():
        assert sync(rig, "wiki")["wiki"].completed

    assert formats(rig, "wiki") == {"serving": 3}


@pytest.mark.proxy("cluster")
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
