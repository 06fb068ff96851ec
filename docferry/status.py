"""How a source stands, for the command and the page."""

from pydantic import BaseModel

from pipelines.index import Catalog
from sync.lease import activity
from sync.report import History, history


class UnreadFile(BaseModel):
    path: str
    status: str
    reason: str


class SourceStatus(History):
    source: str
    activity: str | None
    stale_seconds: int | None
    """Since the start of the last job that completed: the index is known to be right as of then."""
    files: int
    statuses: dict[str, int]
    unread: list[UnreadFile]
    held: int
    held_paths: list[str]
    files_for_nobody: int
    paths_for_nobody: list[str]


def status_of(catalog: Catalog, name: str, limit: int) -> SourceStatus:
    index, past = catalog.index(name), history(catalog.state, name)
    statuses = index.count_files_by_status() if index else {}
    held, held_paths = index.held_files(limit) if index else (0, [])
    for_nobody, paths_for_nobody = index.files_for_nobody(limit) if index else (0, [])
    return SourceStatus(
        **dict(past),
        source=name,
        activity=activity(catalog.state, name),
        stale_seconds=None if (age := past.age()) is None else int(age),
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
