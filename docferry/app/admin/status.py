"""Collects the status of a source, for `docferry status` and the status page."""

from datetime import datetime

from pydantic import BaseModel

from docferry.app.access import out_of_date
from docferry.app.admin.embedding_status import EmbeddingStatus, embedding_status
from docferry.config import Config
from pipelines.index import Catalog
from pipelines.index.admin.catalog import no_longer_configured
from pipelines.index.store.statistics import Sample
from sync.control.pausing import reason_to_wait
from sync.fill.stall import current_stall
from sync.report import how_to_approve
from sync.store.history import History, history
from sync.store.lease import activity

OUT_OF_DATE = (
    "This source's jobs have been failing for longer than `max_outage`. Until a job succeeds, "
    "only operators find its files."
)
CLOCK_WAS_AHEAD = "A job is dated in the future, so the age of the index is unknown. Check the machines' clocks."
NEEDS_MIGRATION = (
    "This source's index has an older format, which `docferry sync` and `docferry serve` migrate by themselves. "
    "If this warning stays, run `docferry sync` to see why."
)
NO_SAMPLE = Sample(0, [])


class FileStatus(BaseModel):
    path: str
    id: str
    status: str | None
    reason: str | None
    pushed_at: datetime | None


class SourceStatus(History):
    """`docferry status --json` prints these fields."""

    source: str
    activity: str | None
    stalled: str | None
    """A warning, while a running fill makes no progress."""
    paused: str | None
    """Why its files are not being downloaded, if they are not."""
    stale_seconds: int | None
    """The time since the last completed job began. The index is known to be right as of then."""
    out_of_date: bool
    """Every reconcile has failed for longer than `max_outage`, so only operators find its files."""
    warnings: list[str]
    files: int
    statuses: dict[str, int]
    unread: list[FileStatus]
    """Files whose text is missing or cut."""
    held: int
    held_paths: list[str]
    files_for_nobody: int
    paths_for_nobody: list[str]
    ids_for_nobody: list[str]
    latest_pushed: list[FileStatus]
    """A custom source's documents, starting with the one that was sent last."""
    embedding: EmbeddingStatus | None
    """None unless `semantic` is set."""

    @property
    def hold_remedy(self) -> str:
        """What to do about the held deletions, as the last job that held them found."""
        hold = next((job.hold for job in self.jobs if job.hold), None)
        if hold and not hold.can_be_allowed:
            return hold.reason
        return how_to_approve(self.source)


def status_of(config: Config, catalog: Catalog, name: str, limit: int) -> SourceStatus:
    """Each list of files has at most `limit` entries."""
    index, past = catalog.index(name), history(catalog.state, name)
    is_out_of_date = name in out_of_date(config, catalog)
    statuses = index.statistics.count_files_by_status() if index else {}
    held = index.statistics.held_files(limit) if index else NO_SAMPLE
    unread = index.statistics.unread_files(limit) if index else NO_SAMPLE
    for_nobody = index.statistics.files_without_readers(limit) if index and not is_out_of_date else NO_SAMPLE
    pushed = index.statistics.latest_pushed(limit) if index and config.sources[name].is_custom else NO_SAMPLE
    warnings = {
        OUT_OF_DATE: is_out_of_date,
        CLOCK_WAS_AHEAD: past.clock_was_ahead(),
        NEEDS_MIGRATION: index and index.info.has_old_format,
        config.sources[name].empty_warning: past.last_completed_at and not statuses,
    }
    return SourceStatus(
        **dict(past),
        source=name,
        activity=activity(catalog.state, name),
        stalled=current_stall(catalog.state, name),
        paused=reason_to_wait(catalog.state, name, config.sources[name].selection.schedule)
        if not config.sources[name].is_custom
        else None,
        stale_seconds=None if (age := past.age()) is None else int(age),
        out_of_date=is_out_of_date,
        warnings=[*filter(warnings.get, warnings), *(past.jobs[0].warnings if past.jobs else [])],
        files=sum(statuses.values()),
        statuses=statuses,
        unread=_statuses(unread),
        held=held.total,
        held_paths=held.paths,
        files_for_nobody=for_nobody.total,
        paths_for_nobody=for_nobody.paths,
        ids_for_nobody=[file.id for file in for_nobody.files],
        latest_pushed=_statuses(pushed),
        embedding=embedding_status(config, catalog, name, limit),
    )


def unconfigured_sources(config: Config, catalog: Catalog) -> list[str]:
    """Return a note for the operator on each source that has an index, but is no longer configured."""
    notes = []
    for name in catalog.sources():
        if name not in config.sources and (index := catalog.index(name)):
            files, pushed = index.statistics.count_files(), index.statistics.latest_pushed(0).total
            removal = (
                "Its documents were pushed, so this is their only copy."
                if pushed
                else f"Otherwise `docferry remove {name}` deletes it."
            )
            notes.append(
                f"{no_longer_configured(name)} It has {files:,} {'file' if files == 1 else 'files'}. {removal}"
            )
    if notes and (reason := catalog.reason_to_refuse_new(config.sources)):
        notes.append(reason)
    return notes


def _statuses(sample: Sample) -> list[FileStatus]:
    return [
        FileStatus(
            path=one.path,
            id=one.id,
            status=one.extraction.status,
            reason=one.extraction.reason,
            pushed_at=one.sync.pushed_at,
        )
        for one in sample.files
    ]
