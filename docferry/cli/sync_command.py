from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.text import Text
from structlog.contextvars import bound_contextvars

from docferry.cli.progress_bar import progress_bar
from docferry.cli.terminal import counted, out, print_error, print_json, print_table
from docferry.config import Config, load_config
from docferry.wiring import start_up
from sync.job import run_job
from sync.report import Report


def run(config_file: Path, names: Sequence[str], *, full: bool, as_json: bool) -> bool:
    reports = run_jobs(load_config(config_file), names, full=full)
    if as_json:
        print_json([report.model_dump(mode="json") for report in reports])
    else:
        print_reports(reports)
    return all(report.completed for report in reports)


def run_jobs(config: Config, names: Sequence[str], *, full: bool) -> list[Report]:
    reports = []
    for source in start_up(config, config.select(names)):
        with bound_contextvars(source=source.name), progress_bar(source.name) as progress:
            reports.append(report := run_job(source, progress, full=full))
        if report.error:
            print_error(f"{source.name}: {report.error}")
    return reports


def print_reports(reports: list[Report]) -> None:
    print_table(
        ["Source", "Job", *(action.title() for action in reports[0].files), "Read", "Time"],
        (
            [
                report.source,
                report.kind if report.completed else Text("stopped", "red"),
                *report.files.values(),
                sum(report.read.values()),
                f"{report.seconds:.1f} s",
            ]
            for report in reports
        ),
    )
    unread = sum((Counter(report.read) for report in reports), Counter[str]())
    del unread["ok"]
    if unread:
        kinds = ", ".join(f"{number:,} {status}" for status, number in unread.most_common())
        out.print(
            f"\nText is missing or cut in {counted(unread.total(), 'file')} ({kinds}). `docferry status` says why."
        )
