"""An error that nobody expected fails one file or one source, and an outage is still blamed on no file."""

import errno
import json
import os
import shutil
from types import SimpleNamespace

import pytest

from connectors.folder.connector import FolderConnector
from docferry.cli.commands.jobs import sync as sync_command
from docferry.cli.commands.setup import check as check_command
from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.extract.extractor import Extractor
from sync.job import job, run_job
from sync.progress import Progress
from sync.rebuild import run as rebuild
from sync.reconcile.run import reconcile
from sync.request import JobRequest
from sync.store import writer

MB = 1_000_000
NO_SPACE = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.fixture
def sabotage(monkeypatch):
    def sabotage(owner, name, error, when):
        original = getattr(owner, name)

        def method(self, *arguments, **options):
            if when(self, *arguments):
                raise error
            return original(self, *arguments, **options)

        monkeypatch.setattr(owner, name, method)

    return sabotage


def has_bytes(file, data):
    file.seek(0)
    return file.read() == data


def reasons(rig):
    return {path: file["extraction"]["reason"] for path, file in rig.files().items()}


def test_an_unexpected_error_in_any_step_fails_only_that_file(rig, folder, sabotage):
    for name in ("good", "fetch", "extract", "write"):
        rig.add(folder).write(f"/{name}.txt", name.encode())
    sabotage(FolderConnector, "read", NO_SPACE, lambda _, locator: "fetch" in locator)
    sabotage(Extractor, "extract", ValueError("a secret"), lambda _, file, *rest: has_bytes(file, b"extract"))
    sabotage(writer, "encode", KeyError(), lambda one, _: one.result and one.result.content.body == "write")

    assert rig.sync().read == {"ok": 1, "failed": 3}

    why = reasons(rig)
    assert "The source fails on this file" in why["/fetch.txt"]
    assert "ValueError" in why["/extract.txt"]
    assert "KeyError" in why["/write.txt"]
    assert "a secret" not in str(why)


@pytest.mark.parametrize(("owner", "step"), [(FolderConnector, "read"), (Extractor, "extract")])
def test_an_unexpected_error_on_every_file_stops_the_job_and_blames_none(rig, folder, sabotage, owner, step):
    rig.add(folder).write("/old.txt", b"old")
    rig.sync()
    folder.write("/new.txt", b"new")
    sabotage(owner, step, OSError(errno.EIO, "Input/output error"), lambda *_: True)

    error = rig.try_sync().error

    assert "Input/output error" in error
    assert "temporary" not in error
    assert rig.statuses() == {"/old.txt": "ok", "/new.txt": "pending"}


@pytest.mark.parametrize(
    ("total", "free", "status"), [(2 * MB, 2 * MB, "failed"), (4 * MB, 2.5 * MB, "failed"), (900 * MB, MB, "pending")]
)
def test_a_file_too_large_for_the_disk_fails_and_a_full_disk_stops_the_job(
    rig, folder, monkeypatch, total, free, status
):
    rig.add(folder).write("/large.txt", b"word " * (3 * MB // 5))
    folder.write("/small.txt", b"small")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=total, free=int(free)))

    report = rig.try_sync()

    assert rig.statuses() == {"/large.txt": status, "/small.txt": "ok"}
    assert report.completed == (status == "failed")
    assert "temporary folder" in (report.error or reasons(rig)["/large.txt"])


@pytest.mark.parametrize("run", [sync_command.run, sync_command.run_dry])
def test_an_unexpected_error_fails_only_its_source(rig, folder, sabotage, capsys, run):
    for name in ("unmade", "unlisted", "well"):
        folder.write(f"/{name}/a.txt", b"alpha")
        rig.add(folder, name, path=str(folder.find(name)))
    sabotage(FolderConnector, "__init__", TypeError("a secret"), lambda _, given, context: given.path.name == "unmade")
    sabotage(FolderConnector, "scan", KeyError("a secret"), lambda one, *_: one.scope.endswith("unlisted"))

    assert run(rig.config_file, ["unmade", "unlisted", "well"], JobRequest(), as_json=True) is False

    printed = capsys.readouterr().out
    errors = {one["source"]: one["error"] for one in json.loads(printed[printed.rindex("\n[") :])}
    assert (errors["unmade"][:20], errors["unlisted"][:19]) == ("Unexpected TypeError", "Unexpected KeyError")
    assert errors["well"] is None
    assert "a secret" not in str(errors)


def test_check_goes_on_after_an_unexpected_error(rig, folder, sabotage, capsys):
    for name in ("bad", "good"):
        folder.write(f"/{name}/a.txt", b"alpha")
        rig.add(folder, name, path=str(folder.find(name)))
    sabotage(FolderConnector, "check", KeyError(), lambda one: one.scope.endswith("bad"))

    assert check_command.run(rig.config_file) is False

    printed = capsys.readouterr().out
    assert "Lists" in printed.partition("Unexpected KeyError")[2]


def test_a_job_that_began_before_remove_leaves_no_record(rig, folder):
    rig.add(folder).write("/a.txt", b"alpha")
    source, catalog = rig.source(), open_catalog(load_config(rig.config_file))

    with job("files", source.state) as report:
        reconcile(source, JobRequest(), report, Progress())
        rebuild.remove(catalog, "files")
    late = run_job(source, JobRequest(), Progress())

    assert "was removed" in late.error
    rig.request("POST", "/{}.state/_refresh")
    assert rig.request("GET", "/{}.state/_search")["hits"]["hits"] == []


def test_a_sync_does_not_bring_back_a_source_that_was_removed_before_its_turn(rig, folder, sabotage):
    rig.add(folder, "first").write("/a.txt", b"alpha")
    rig.add(folder, "second")
    catalog = open_catalog(config := load_config(rig.config_file))
    sabotage(FolderConnector, "scan", None, lambda *_: rebuild.remove(catalog, "second"))

    first, second = sync_command.run_jobs(config, [], JobRequest())

    assert (first.error, "was removed" in second.error) == (None, True)
    assert not catalog.indexes_of("second")
