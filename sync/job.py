"""One job on one source."""

import time
from contextlib import suppress

from pipelines.index import ClusterError
from sync.errors import JOB_ERRORS
from sync.fill import fill
from sync.progress import Progress
from sync.reconcile import reconcile
from sync.report import Report, record
from sync.source import Source


def run_job(source: Source, progress: Progress, *, full: bool = False) -> Report:
    """Reconcile, then fill. Whatever stops the job is in its report."""
    report = Report(source=source.name, kind="full" if full else "incremental")
    started = time.monotonic()
    try:
        reconcile(source, report, progress)
        fill(source, report, progress)
        report.completed = True
    except JOB_ERRORS as error:
        report.error = str(error)
    report.seconds = round(time.monotonic() - started, 2)
    with suppress(ClusterError):  # The report matters more than its record, and is most often of this very outage.
        record(source.state, report)
    return report
