"""`docferry sync`: runs or previews one job for each source."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import structlog
from rich.filesize import decimal
from rich.text import Text
from structlog.contextvars import bound_contextvars

from docferry.app.audit import Audit
from docferry.cli.progress_bar import progress_bar
from docferry.cli.terminal import counted, out, print_error, print_json, print_table, safe
from docferry.config import Config, load_config
from docferry.connect import connected
from docferry.wiring import Sources, open_catalog, set_up_kibana
from pipelines.index import ClusterError
from sync.embed.run import EmbeddingStage
from sync.errors import AlreadyRunning, describe
from sync.job import run_job
from sync.progress import Progress
from sync.reconcile.breakdown import Breakdown, Part
from sync.report import Action, Report, Tally
from sync.request import JobRequest
from sync.source import SourceSpec
from sync.strategies import strategy_for

log = structlog.get_logger()


def run(config_file: Path, names: Sequence[str], request: JobRequest, *, as_json: bool) -> bool:
    reports = run_jobs(load_config(config_file), names, request)
    if as_json:
        print_json([report.model_dump(mode="json") for report in reports])
    else:
        print_reports(reports)
    return all(report.completed for report in reports)


def run_dry(config_file: Path, names: Sequence[str], request: JobRequest, *, as_json: bool) -> bool:
    config = load_config(config_file)
    sources = {name: config.sources[name] for name in config.select(names)}
    catalog, request, results = open_catalog(config), _with_approval_limited(request, config, names), []
    for name, source in sources.items():
        report, plan, pending = Report(source=name), {}, 0
        try:
            with bound_contextvars(source=name), progress_bar(name) as progress, connected(name, source) as connector:
                spec, index = SourceSpec(name, connector, source.selection), catalog.index(name)
                plan = strategy_for(spec).dry_run(spec, index, catalog.state, request, report, progress)
            pending = index.queue.count_pending() if index else 0
        except Exception as error:
            report.error = describe(error)
            print_error(f"{name}: {report.error}")
        tallies = {action: tally.model_dump() for action, tally in plan.items()}
        results.append(
            report.model_dump(include={"source", "kind", "error", "hold"}) | {"plan": tallies, "pending": pending}
        )
        if not (as_json or report.error):
            _print_plan(report, plan, pending)
    if as_json:
        print_json(results)
    else:
        out.print("This was a dry run, and nothing was written.")
    return not any(result["error"] for result in results)


def run_jobs(config: Config, names: Sequence[str], request: JobRequest) -> list[Report]:
    """Run a job on each source in turn. Migrations and embedding come last, so that no revocation or text waits."""
    reports, sources = [], Sources(config, config.select(names))
    sources.start_up()
    set_up_kibana(config)
    request = _with_approval_limited(request, config, names)
    with closing(sources):
        for name in config.select(names):
            with bound_contextvars(source=name), progress_bar(name) as progress:
                reports.append(report := _run_one(sources, name, request, progress))
                for warning in filter(None, [*report.warnings, report.paused]):
                    log.warning(warning)
            if report.error:
                print_error(f"{name}: {report.error}")
    for report in reports:
        _migrate(sources, report)
    for step in (EmbeddingStage.restore, EmbeddingStage.run):  # No renamed file waits for another source's backlog.
        for report in reports:
            embed(sources, report, step)
    with suppress(ClusterError):  # The jobs have told of that.
        Audit(config, sources.catalog).expire()
    return reports


def _run_one(sources: Sources, name: str, request: JobRequest, progress: Progress) -> Report:
    """A job that cannot even begin has a report too, so that the sources after it still run."""
    try:
        return run_job(sources.open_existing(name), request, progress)
    except Exception as error:
        return Report(source=name, error=describe(error))


def _migrate(sources: Sources, report: Report) -> None:
    """Migrate a source's index if it needs that. A failure goes into its job's report."""
    try:
        with progress_bar(report.source) as progress:
            sources.migrate(report.source, progress)
    except AlreadyRunning as error:
        log.info("The migration is left to a later run", source=report.source, cause=str(error))
    except Exception as error:
        if (cause := describe(error)) != report.error:  # An outage that has stopped the job is told only once.
            problem = f"Its index could not be migrated, and stays in use as it is. {cause}"
            print_error(f"{report.source}: {problem}")
            report.completed, report.error = False, report.error or problem


def embed(sources: Sources, report: Report, step: Callable[[EmbeddingStage, Report, Progress], None]) -> None:
    """Run a step of a source's embedding stage, if it has one. Its time and any failure go into the report."""
    began = time.monotonic()
    try:
        if stage := sources.embedding_stage(report.source):
            with bound_contextvars(source=report.source), progress_bar(report.source) as progress:
                step(stage, report, progress)
            report.seconds = round(report.seconds + time.monotonic() - began, 2)
    except Exception as error:
        if (cause := describe(error)) not in (report.error or ""):
            problem = f"Embedding is not finished, so some files are found only by their words. {cause}"
            print_error(f"{report.source}: {problem}")
            report.completed, report.error = False, report.error or problem


def _with_approval_limited(request: JobRequest, config: Config, names: Sequence[str]) -> JobRequest:
    """With several sources and none named, `--allow-deletes` applies only to deletions that are held already."""
    return replace(request, only_if_held=not names and len(config.sources) > 1)


def print_reports(reports: list[Report]) -> None:
    actions: list[Action] = ["added", "changed", "moved", "updated", "deleted"]
    print_table(
        ["Source", "Job", *map(str.title, actions), "Read", "Time"],
        (
            [
                report.source,
                outcome_of(report),
                *(report.files[action] for action in actions),
                report.read.total(),
                f"{report.seconds:.1f} s",
            ]
            for report in reports
        ),
    )
    unread = sum((report.read for report in reports), Counter[str]())
    del unread["ok"]
    if unread:
        kinds = ", ".join(f"{number:,} {status}" for status, number in unread.most_common())
        out.print(
            f"\nText is missing or cut in {counted(unread.total(), 'file')} ({kinds}). `docferry status` says why."
        )
    _print_embedded(sum((report.embedded for report in reports), Counter[str]()))


def _print_embedded(counts: Counter[str]) -> None:
    if made := counts["ok"] + counts["truncated"]:
        out.print(f"\nEmbedded {counted(made, 'file')}, for search by meaning.")
    if incomplete := counts["failed"] + counts["truncated"]:
        out.print(f"\nEmbedding failed or was cut short in {counted(incomplete, 'file')}. `docferry status` says why.")


def outcome_of(report: Report) -> Text:
    return Text(report.kind) if report.completed else Text("held" if report.hold else "stopped", "red")


def _print_plan(report: Report, plan: dict[Action, Tally], pending: int) -> None:
    out.print(safe(f"{report.source}: {report.kind} job", "bold"))
    if plan:
        rows = ([action, tally.files, decimal(tally.bytes), tally.examples()] for action, tally in plan.items())
        print_table(["Would be", "Files", "Size", "Such as"], rows)
    else:
        out.print("No file would change.")
    if isinstance(added := plan.get("added"), Breakdown):
        _print_parts("New files by folder", added.by_folder, added)
        _print_parts("New files by type", added.by_type, added)
    if pending:
        out.print(f"It would also read {counted(pending, 'file')} that earlier jobs left pending.")
    if report.hold:
        out.print(safe(report.hold.message("would be"), "yellow"))
    out.print()


def _print_parts(heading: str, parts: list[Part], whole: Tally) -> None:
    files, size = whole.files - sum(one.files for one in parts), whole.bytes - sum(one.bytes for one in parts)
    rest = [Part(name="All others", files=files, bytes=size)] * bool(files)
    out.print()
    print_table([heading, "Files", "Size"], ([one.name, one.files, decimal(one.bytes)] for one in (*parts, *rest)))
