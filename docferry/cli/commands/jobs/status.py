"""`docferry status`: shows each source's age, totals and problems."""

from collections.abc import Sequence
from pathlib import Path

from humanize import naturaldelta
from rich.text import Text

from docferry.app.admin.embedding_status import FileEmbedding
from docferry.app.admin.status import FileStatus, SourceStatus, status_of, unconfigured_sources
from docferry.cli.commands.jobs.sync import outcome_of
from docferry.cli.terminal import counted, err, local_time, out, print_json, print_prose, print_table, safe
from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.index.admin.licence import enforcement

JOBS_SHOWN = 3
PATHS_SHOWN = 20
PATHS_IN_JSON = 1000


def run(config_file: Path, *, as_json: bool) -> None:
    config = load_config(config_file)
    catalog = open_catalog(config)
    sources = [status_of(config, catalog, name, PATHS_IN_JSON if as_json else PATHS_SHOWN) for name in config.sources]
    unconfigured = unconfigured_sources(config, catalog)
    if as_json:
        for note in unconfigured:
            print_prose(safe(note, "yellow"), err)
        print_json([source.model_dump(mode="json") for source in sources])
        return
    print_table(["Source", "Last good job", "Files", "By status"], map(_summary, sources))
    if embeddings := [[one.source, _counts(one.embedding.statuses)] for one in sources if one.embedding]:
        out.print()
        print_table(["Search by meaning", "Files with text, by status"], embeddings)
    if jobs := [(source.source, job) for source in sources for job in source.jobs[:JOBS_SHOWN]]:
        out.print()
        rows = (
            [name, local_time(job.started_at), outcome_of(job), sum(job.files.values()), f"{job.seconds:.1f} s"]
            for name, job in jobs
        )
        print_table(["Latest jobs", "Began", "Job", "Changes", "Time"], rows)
    for source in sources:
        _print_notes(source)
        _print_files(f"Text missing or cut in {source.source}", source.unread)
        _print_files(
            f"Embedding failed or cut in {source.source}", source.embedding.incomplete if source.embedding else []
        )
    for note in unconfigured:
        _note(note, "yellow")
    if (licence := enforcement(catalog.cluster)).is_possible is False:
        _note(f"{catalog.cluster.name}: {licence.explanation}.", "yellow")


def _summary(source: SourceStatus) -> list[object]:
    age = "never" if source.stale_seconds is None else f"{naturaldelta(source.stale_seconds)} ago"
    is_fine = source.jobs and source.jobs[0].completed and source.stale_seconds is not None and not source.stalled
    return [source.source, Text(age, "" if is_fine else "red"), source.files, _counts(source.statuses)]


def _counts(statuses: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {status}" for status, number in statuses.items())


def _print_notes(source: SourceStatus) -> None:
    if source.activity:
        _note(f"{source.source}: {source.activity}", "cyan")
    if source.stalled:
        _note(f"{source.source}: {source.stalled}", "red")
    if source.jobs and source.jobs[0].error not in (None, source.stalled):
        _note(f"{source.source} stopped: {source.jobs[0].error}", "red")
    if source.embedding and source.embedding.error:
        _note(f"{source.source}: embedding has stopped. {source.embedding.error}", "red")
    for warning in filter(None, [source.paused, *source.warnings]):
        _note(f"{source.source}: {warning}", "yellow")
    if source.held and not (source.jobs and source.jobs[0].hold):
        _note(
            f"{source.source}: the deletion of {counted(source.held, 'file')}, such as {source.held_paths[0]}, "
            f"is held for approval. {source.hold_remedy}",
            "red",
        )
    if source.files_for_nobody:
        files, example = counted(source.files_for_nobody, "file"), source.paths_for_nobody[0]
        _note(
            f"{source.source} has {files} with no known reader, such as {example}. Only operators find those.", "yellow"
        )


def _print_files(heading: str, files: Sequence[FileStatus | FileEmbedding]) -> None:
    if files:
        out.print()
        print_table([heading, "Status", "Reason"], ([file.path, file.status, file.reason] for file in files))
    if len(files) == PATHS_SHOWN:
        out.print(f"These are the first {PATHS_SHOWN}. --json lists up to {PATHS_IN_JSON:,}.", style="dim")


def _note(text: str, style: str) -> None:
    out.print()
    print_prose(safe(text, style))
