"""Makes text right, here or through workers."""

import structlog

from pipelines.extract.circumstances import missed_aids
from sync import backlog, reuse
from sync.batches import Batch, Workers, WorkersAway
from sync.document import Reading
from sync.errors import SyncError
from sync.handout import Handout
from sync.lease import Borrowed, Lease
from sync.progress import Progress
from sync.report import Report
from sync.round import Round
from sync.scratch import scratch
from sync.source import Source

log = structlog.get_logger()


def fill(source: Source, report: Report, progress: Progress) -> None:
    """The job has the last word: whatever is still due after its workers, it reads itself."""
    with (
        Lease(source.state, source.name, "fill").held() as lease,
        scratch(backlog.SCHEMA) as backlog_db,
        scratch(reuse.SCHEMA) as reuse_db,
    ):
        due = backlog.Backlog(source, backlog_db)
        if source.workers:
            _share(source, source.workers, lease, due, report, progress)
            due.forget()
        while count := due.refill():
            progress.begin("reading", count)
            Round(source, lease, reuse.KnownContent(source, reuse_db), report, progress).run(iter(due))


def _share(
    source: Source, workers: Workers, lease: Lease, due: backlog.Backlog, report: Report, progress: Progress
) -> None:
    try:
        while count := due.refill():
            progress.begin("reading", count)
            aids = source.extractor.circumstances.aids()
            template = Batch(source=source.name, ids=[], lease=lease.token, setup=source.setup, aids=aids)
            Handout(workers, template, due, report, progress).run()
    except WorkersAway as error:
        log.warning("Reading here, without workers", cause=str(error))


def fill_batch(source: Source, batch: Batch, report: Report) -> list[str]:
    """A worker's share of somebody else's fill. Returns the cause for each file that it leaves to the job."""
    if batch.setup != source.setup:
        raise SyncError(
            f"Its settings or sign-in for {source.name} differ from the job's. Give it the same, and restart it."
        )
    (lease := Borrowed(source.state, source.name, "fill", batch.lease)).confirm()
    left = []

    def is_final(reading: Reading) -> bool:
        """Not if this machine may be to blame, as when a share is not mounted here."""
        if missed := missed_aids(reading.content.conditions) & batch.aids:
            left.append(f"It lacks {min(missed).removeprefix('program:').replace('ocr_of_', 'OCR for ')}.")
        elif reading.retry_at:
            left.append(reading.content.reason)
        return not (missed or reading.retry_at)

    files = source.index.get(batch.ids, with_body=False).values()
    with scratch(reuse.SCHEMA) as db:
        Round(source, lease, reuse.KnownContent(source, db), report, Progress(), is_final).run(iter(files))
    return left
