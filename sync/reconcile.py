"""Makes names, paths and readers right."""

import structlog

from connectors import ChangeFeed, CursorExpired
from sync import tree
from sync.apply import apply
from sync.cursor import Cursor
from sync.gather import Gatherer
from sync.lease import Lease
from sync.place import Placer
from sync.plan import Plan
from sync.progress import Progress
from sync.report import Report
from sync.scratch import scratch
from sync.source import Source
from sync.writer import Writer

log = structlog.get_logger()


def reconcile(source: Source, report: Report, progress: Progress) -> None:
    with Lease(source.state, source.name, "reconcile").held() as lease:
        cursor = Cursor(source)
        if cursor.position is None:
            report.kind = "full"
        try:
            _reconcile(source, lease, cursor, report, progress)
        except CursorExpired as error:
            log.warning("The change feed cannot go on, so this is a full job", cause=str(error))
            report.kind = "full"
            _reconcile(source, lease, cursor, report, progress)


def _reconcile(source: Source, lease: Lease, cursor: Cursor, report: Report, progress: Progress) -> None:
    since = cursor.position if report.kind == "incremental" else None
    with scratch(tree.SCHEMA) as db:
        progress.begin("listing")
        items = tree.Tree(db, Placer(source.selection.rules(), source.selection.readers))
        gatherer = Gatherer(items, source.connector, progress)
        if since is not None and isinstance(source.connector, ChangeFeed):
            position = gatherer.changes(source.index, source.connector, since, last_job_finished=cursor.settled)
        else:
            position = gatherer.everything(source.index)

        if plan := Plan(db):
            # If we stop half-way, the next job must repeat this one: the same changes again, or another full scan.
            cursor.save(since, settled=False)
            progress.begin("indexing names", len(plan))
            apply(plan, source.index, Writer(source.name, source.index, lease), progress)
            report.files |= plan.count_files()

    lease.confirm()
    if lease.taken_over:  # The dead job's last write could still land, so the next job goes over this ground again.
        cursor.save(since, settled=False)
    else:
        cursor.save(position, settled=True)
