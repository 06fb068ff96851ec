from pathlib import Path

from pydantic import BaseModel
from rich.text import Text

from docferry.cli.terminal import counted, out, print_json, print_table, safe
from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.index import Catalog
from sync.report import History, history

UNREAD_SHOWN = 20
UNREAD_IN_JSON = 1000


class UnreadFile(BaseModel):
    path: str
    status: str
    reason: str


class SourceStatus(History):
    source: str
    files: int
    statuses: dict[str, int]
    unread: list[UnreadFile]
    files_for_nobody: int
    paths_for_nobody: list[str]


def run(config_file: Path, *, as_json: bool) -> None:
    config = load_config(config_file)
    catalog = open_catalog(config)
    sources = [_status(catalog, name, UNREAD_IN_JSON if as_json else UNREAD_SHOWN) for name in config.sources]
    if as_json:
        print_json([source.model_dump(mode="json") for source in sources])
        return
    print_table(["Source", "Last job", "Files", "By status"], map(_summary, sources))
    for source in sources:
        if source.jobs and source.jobs[0].error:
            out.print(Text.assemble("\n", (f"{source.source} stopped: ", "bold red"), safe(source.jobs[0].error)))
        if source.unread:
            _print_unread(source)
        if source.files_for_nobody:
            files, example = counted(source.files_for_nobody, "file"), source.paths_for_nobody[0]
            note = f"{source.source} has {files} with no known reader, such as {example}. Only an operator finds those."
            out.print(Text("\n") + safe(note, "yellow"))


def _status(catalog: Catalog, name: str, unread_limit: int) -> SourceStatus:
    index = catalog.index(name)
    statuses = index.count_files_by_status() if index else {}
    unread = index.unread_files(unread_limit) if index else []
    for_nobody, paths = index.files_for_nobody(unread_limit) if index else (0, [])
    return SourceStatus(
        **dict(history(catalog.state, name)),
        source=name,
        files=sum(statuses.values()),
        statuses=statuses,
        files_for_nobody=for_nobody,
        paths_for_nobody=paths,
        unread=[UnreadFile(path=file["path"], **file["extraction"]) for file in unread],
    )


def _summary(source: SourceStatus) -> list[object]:
    last_job = Text("never", "yellow")
    if source.jobs:
        job = source.jobs[0]
        when = f"{job.started_at.astimezone():%Y-%m-%d %H:%M}"
        last_job = Text(f"{when} {job.kind}") if job.completed else Text(f"{when} stopped", "red")
    counts = ", ".join(f"{number:,}\xa0{status}" for status, number in source.statuses.items())
    return [source.source, last_job, source.files, counts]


def _print_unread(source: SourceStatus) -> None:
    out.print()
    rows = ([file.path, file.status, file.reason] for file in source.unread)
    print_table([f"Text missing or cut in {source.source}", "Status", "Reason"], rows)
    if len(source.unread) == UNREAD_SHOWN:
        out.print(f"These are the first {UNREAD_SHOWN}. --json lists up to {UNREAD_IN_JSON:,}.", style="dim")
