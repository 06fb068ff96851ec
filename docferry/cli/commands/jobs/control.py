"""`docferry retry`, `pause` and `resume`."""

from pathlib import Path

from docferry.cli.commands.jobs.sync import print_reports, run_jobs
from docferry.cli.operator import operator_name
from docferry.cli.terminal import counted, out, print_error
from docferry.config import Config, load_config
from docferry.errors import UsageError
from docferry.wiring import open_catalog
from sync.control import pausing, retrying
from sync.request import JobRequest


def retry(config_file: Path, name: str) -> bool:
    config = _config_with(config_file, name)
    catalog = open_catalog(config)
    if reason := pausing.reason_to_wait(catalog.state, name, config.sources[name].selection.schedule):
        print_error(f"No file of {name} can be tried again just now. {reason}")
        return False
    if not ((index := catalog.index(name)) and (files := retrying.retry(name, index))):
        out.print(f"No file of {name} has failed.")
        return True
    out.print(f"Trying {counted(files, 'file')} again.\n")
    print_reports(reports := run_jobs(config, [name], JobRequest()))
    return reports[0].completed


def pause(config_file: Path, name: str) -> None:
    if (config := _config_with(config_file, name)).sources[name].is_custom:
        raise UsageError(f"{name} is a custom source, so docferry downloads nothing for it.")
    pausing.pause(open_catalog(config).writable_state(), name, operator_name())
    out.print(f"{name} is paused. Jobs download nothing, but still apply new names, deletions and changes of access.")


def resume(config_file: Path, name: str) -> None:
    config = _config_with(config_file, name)
    pausing.resume(state := open_catalog(config).writable_state(), name)
    still = pausing.reason_to_wait(state, name, config.sources[name].selection.schedule)
    out.print(f"{name} is not paused. {still or 'The next job reads the files that are waiting.'}")


def _config_with(config_file: Path, name: str) -> Config:
    (config := load_config(config_file)).select([name])
    return config
