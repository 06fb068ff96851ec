"""How a source stands, for the command and the page."""

from pydantic import BaseModel

from docferry.app.access import out_of_date
from docferry.config import Config
from pipelines.index import Catalog
from sync.fill.run import stall
from sync.report import History, history
from sync.store.lease import activity

OUT_OF_DATE = "Its jobs have failed for longer than `max_outage`, so only operators find its files until one succeeds."
CLOCK_WAS_AHEAD = "A job is dated in the future, so the age of the index is unknown. Check the machines' clocks."
NO_FILES = "It has no files. Check its settings and rules, and what is shared with its account."
NO_DOCUMENTS = "It has no documents. Check that its script runs, and has this source's address and token."


class UnreadFile(BaseModel):
    path: str
    status: str
    reason: str


class SourceStatus(History):
    source: str
    activity: str | None
    stalled: str | None
    """Set while a running fill makes no progress."""
    stale_seconds: int | None
    """Since the start of the last job that completed: the index is known to be right as of then."""
    out_of_date: bool
    """Every reconcile has failed for longer than `max_outage`, so only operators find its files."""
    warnings: list[str]
    files: int
    statuses: dict[str, int]
    unread: list[UnreadFile]
    held: int
    held_paths: list[str]
    files_for_nobody: int
    paths_for_nobody: list[str]


def status_of(config: Config, catalog: Catalog, name: str, limit: int) -> SourceStatus:
    index, past = catalog.index(name), history(catalog.state, name)
    is_out_of_date = name in out_of_date(config, catalog)
    statuses = index.count_files_by_status() if index else {}
    held, held_paths = index.held_files(limit) if index else (0, [])
    for_nobody, paths_for_nobody = index.files_for_nobody(limit) if index and not is_out_of_date else (0, [])
    warnings = [OUT_OF_DATE] if is_out_of_date else []
    if past.clock_was_ahead():
        warnings.append(CLOCK_WAS_AHEAD)
    if not statuses and (past.last_completed_at or (index and name in config.custom)):
        warnings.append(NO_DOCUMENTS if name in config.custom else NO_FILES)
    return SourceStatus(
        **dict(past),
        source=name,
        activity=activity(catalog.state, name),
        stalled=stall(catalog.state, name),
        stale_seconds=None if (age := past.age()) is None else int(age),
        out_of_date=is_out_of_date,
        warnings=[*warnings, *(past.jobs[0].warnings if past.jobs else [])],
        files=sum(statuses.values()),
        statuses=statuses,
        unread=[
            UnreadFile(path=file["path"], **file["extraction"]) for file in (index.unread_files(limit) if index else [])
        ],
        held=held,
        held_paths=held_paths,
        files_for_nobody=for_nobody,
        paths_for_nobody=paths_for_nobody,
    )
