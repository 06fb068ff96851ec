"""One job on one source."""

import time
from contextlib import suppress

from pipelines.index import ClusterError
from sync.errors import JOB_ERRORS, AlreadyRunning
from sync.fill import fill
from sync.progress import Progress
from sync.reconcile import Request, reconcile
from sync.report import Report, record
from sync.source import Source


def run_job(source: Source, request: Request, progress: Progress) -> Report:
    """Reconcile, then fill. Whatever stops the job is in its report."""
    report = Report(source=source.name, error="The job was interrupted. The next one goes on from there.")
    started, is_worth_recording = time.monotonic(), True
    try:
        reconcile(source, request, report, progress)
        fill(source, report, progress)
        report.error = report.hold.message() if report.hold else None
        report.completed = not report.hold
    except JOB_ERRORS as error:
        report.error = str(error)
        is_worth_recording = not isinstance(error, AlreadyRunning)  # The job that is running will tell the story.
    finally:
        report.seconds = round(time.monotonic() - started, 2)
        if is_worth_recording:
            with suppress(ClusterError):  # The report matters more than its record, and is often of this very outage.
                record(source.state, report)
    return report
