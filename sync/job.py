"""Runs one job on one source, and records how it went."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pipelines.index import ClusterError
from pipelines.index.store.state import State
from sync.errors import AlreadyRunning, SourceRemoved, describe
from sync.progress import Progress
from sync.report import Report
from sync.request import JobRequest
from sync.source import Source
from sync.store.history import add_to_history
from sync.strategies import strategy_for


def run_job(source: Source, request: JobRequest, progress: Progress) -> Report:
    """Reconcile, then fill. A failure is not raised, but told in the report."""
    strategy = strategy_for(source)
    with job(source.name, source.state) as report:
        strategy.reconcile(source, request, report, progress)
        strategy.fill(source, report, progress)
    return report


@contextmanager
def job(name: str, state: State) -> Iterator[Report]:
    """Yield a job's report. Any error goes into the report, and the report into the source's history."""
    report = Report(source=name, error="The job was interrupted. The next job will finish its work.")
    started, is_worth_recording = time.monotonic(), True
    try:
        yield report
        report.error = report.hold.message() if report.hold else None
        report.completed = not report.hold
    except Exception as error:
        report.error = f"{describe(error)} {report.hold.message()}" if report.hold else describe(error)
        # The job that is already running will record its own outcome, but it knows nothing of our holds.
        is_worth_recording = bool(report.hold) or not isinstance(error, AlreadyRunning)
    finally:
        report.seconds = round(time.monotonic() - started, 2)
        if is_worth_recording:
            # The caller must get the report even if it cannot be stored, as when it tells of the cluster's outage.
            with suppress(ClusterError, SourceRemoved):
                add_to_history(state, report)
