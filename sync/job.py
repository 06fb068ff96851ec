"""One job on one source."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pipelines.index import ClusterError
from pipelines.index.store.state import State
from sync.custom.store import CustomStore
from sync.errors import AlreadyRunning, SourceRemoved, describe
from sync.fill.run import fill
from sync.progress import Progress
from sync.reconcile.run import JobRequest, reconcile
from sync.report import Report, record
from sync.source import Source
from sync.store.source_state import SourceState


def run_job(source: Source, request: JobRequest, progress: Progress) -> Report:
    """Reconcile, then fill."""
    with job(source.name, source.state) as report:
        reconcile(source, request, report, progress)
        fill(source, report, progress)
    return report


def renew_readers(inbox: CustomStore) -> Report:
    """All the job there is for a custom source."""
    with job(inbox.name, SourceState(inbox.catalog(), inbox.name)) as report:
        report.files["updated"] = inbox.renew_readers()
    return report


@contextmanager
def job(name: str, state: State) -> Iterator[Report]:
    """Whatever stops the work goes into its report, and the report into the source's history."""
    report = Report(source=name, error="The job was interrupted. The next one goes on from there.")
    started, is_worth_recording = time.monotonic(), True
    try:
        yield report
        report.error = report.hold.message() if report.hold else None
        report.completed = not report.hold
    except Exception as error:
        report.error = f"{describe(error)} {report.hold.message()}" if report.hold else describe(error)
        # The job that is running will tell the story, but it knows nothing of our holds.
        is_worth_recording = bool(report.hold) or not isinstance(error, AlreadyRunning)
    finally:
        report.seconds = round(time.monotonic() - started, 2)
        if is_worth_recording:
            # The report matters more than its record, and is often of this very outage.
            with suppress(ClusterError, SourceRemoved):
                record(state, report)
