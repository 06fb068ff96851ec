"""What the engine promises to any connector."""

import threading
import time
from dataclasses import replace

import pytest

from connectors import Checkpoint, Unknown
from docferry.cli.commands.jobs.sync import run_jobs
from docferry.config import load_config
from sync.control.pausing import pause, resume
from sync.job import run_job
from sync.progress import Progress
from sync.request import JobRequest
from tests.support.items import file, folder

ANN = "ann@example.com"


class Pages:
    """A careless connector, which gives all its files one version."""

    scope, max_concurrency = "", 2

    def __init__(self, **texts):
        self.texts, self.more, self.at_once, self.most = texts, [], set(), 0

    def scan(self, folder=None):
        yield from (file(name, version="Monday", locator=name, size=len(text)) for name, text in self.texts.items())
        yield from (*self.more, Checkpoint())

    def read(self, locator):
        self.at_once.add(thread := threading.get_ident())
        self.most = max(self.most, len(self.at_once))
        time.sleep(0.01)  # A slow source, on which reads would overlap.
        self.at_once.discard(thread)
        yield self.texts.get(locator, "other").encode()


@pytest.fixture
def sync(rig, request):
    rig.add(request.getfixturevalue("folder"), readers=["anyone"])
    return lambda connector: run_job(replace(rig.source(), connector=connector), JobRequest(), Progress())


@pytest.mark.proxy("tika")
def test_files_that_share_a_version_never_get_each_others_text(rig, sync):
    sync(Pages(a="apple"))
    pause(state := rig.source().state, "files", "a test")
    sync(Pages(b="berry"))
    assert rig.search("apple", ANN) == []

    resume(state, "files")
    sync(Pages(b="berry"))
    assert rig.texts() == {"/b": "berry"}
    extractions = rig.extractions
    sync(Pages(c="berry"))
    assert (rig.search("berry", ANN), rig.extractions) == (["/c"], extractions)


def test_an_unknown_item_stays_with_all_below_it_while_others_are_deleted(rig, sync):
    (pages := Pages(a="apple", b="berry")).more = [folder("F"), file("c", "F")]
    sync(pages)
    pages.texts, pages.more = {}, [Unknown("a"), Unknown("F")]

    assert (sync(pages).completed, rig.texts()) == (True, {"/a": "apple", "/F/c": "other"})


def test_a_connectors_own_limit_on_concurrency_holds(sync):
    assert sync(pages := Pages(**{f"n{number}": f"text {number}" for number in range(30)})).read["ok"] == 30
    assert pages.most <= 2


def test_a_command_closes_its_connectors(rig, site, monkeypatch):
    closed = []
    monkeypatch.setattr("connectors.web.WebConnector.close", lambda connector: closed.append(connector))
    rig.add(site)

    run_jobs(load_config(rig.config_file), [], JobRequest())

    assert len(closed) == 1
