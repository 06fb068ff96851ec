"""The jobs of a custom source, which apply a change of its `readers`."""

import threading
from types import SimpleNamespace

import pytest

from docferry.scheduler import Scheduler
from sync.errors import SourceRemoved, SyncError
from sync.job import run_job
from sync.progress import StoppableProgress, Stopping
from sync.request import JobRequest

ANN = "ann@example.com"


@pytest.fixture
def sources(rig):
    rig.config["sources"]["wiki"] = {"type": "custom", "token": "t", "readers": [f"user:{ANN}"]}
    sources = rig.sources("wiki")
    sources.custom_store("wiki").push([{"title": "Q1/Q2 plan", "body": "secret"}])
    return sources


def test_a_job_whose_service_has_stopped_applies_no_readers(rig, sources):
    rig.config["sources"]["wiki"]["readers"] = ["anyone"]
    (stop := threading.Event()).set()

    with pytest.raises(Stopping):
        run_job(rig.source("wiki"), JobRequest(), StoppableProgress(stop))

    assert list(rig.readers("wiki").values()) == [{f"user:{ANN}"}]
    assert rig.sync("wiki").files["updated"] == 1


def test_under_a_configuration_that_cannot_be_loaded_no_job_runs_and_no_removed_source_comes_back(rig, sources):
    scheduler = Scheduler(sources, SimpleNamespace(problem="It is not YAML.", has_changed=bool))
    with pytest.raises(SyncError, match=r"`readers` may have changed.*not YAML"):
        scheduler._open("wiki")
    rig.request("DELETE", "/{}.wiki.1")

    with pytest.raises(SourceRemoved):
        scheduler._open("wiki")

    assert rig.request("GET", "/{}.wiki.*") == {}


def test_the_page_does_not_repeat_a_pushed_title_as_a_path(rig, sources):
    page = rig.browser().get("/?q=secret", headers={"Authorization": "Bearer the-token"}).text

    assert ("Q1/Q2 plan" in page, 'class="step"' in page) == (True, False)
