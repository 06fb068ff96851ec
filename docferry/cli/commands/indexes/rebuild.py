"""`docferry rebuild`, `rollback` and `remove`."""

import sys
from pathlib import Path

import typer
from pydantic import TypeAdapter, ValidationError

from docferry.cli.commands.jobs import sync as sync_command
from docferry.cli.progress_bar import progress_bar
from docferry.cli.terminal import counted, out, safe
from docferry.config import Config, load_config
from docferry.config.document import ConfigFile
from docferry.config.secrets import secrets_folder
from docferry.errors import UsageError
from docferry.wiring import Sources, open_catalog
from pipelines.index import Catalog
from pipelines.index.settings import IndexName
from sync.embed.run import EmbeddingStage
from sync.rebuild import run as rebuild
from sync.report import Report
from sync.request import JobRequest
from sync.store.history import history


def run_rebuild(config_file: Path, name: str, *, extract: bool) -> bool:
    config = load_config(config_file)
    config.select([name])
    (catalog := open_catalog(config)).prepare()
    with progress_bar(name) as progress:
        rebuild.rebuild(catalog, name, config.sources[name].selection.must_find, progress, extract=extract)
    _print_serving(catalog, name)
    if not extract:
        return _restore_vectors(config, name)
    (report,) = sync_command.run_jobs(config, [name], JobRequest())
    out.print()
    sync_command.print_reports([report])
    return report.completed


def run_rollback(config_file: Path, name: str) -> bool:
    config = load_config(config_file)
    config.select([name])
    (catalog := open_catalog(config)).prepare()
    with progress_bar(name) as progress:
        rebuild.rollback(catalog, name, progress)
    _print_serving(catalog, name)
    return _restore_vectors(config, name)


def check_name(name: str) -> None:
    """Check the name of a source that need not be configured, before it goes into a pattern of indexes."""
    try:
        TypeAdapter(IndexName).validate_python(name)
    except ValidationError:
        raise UsageError(f"{name} cannot be a source's name.") from None


def run_remove(config_file: Path, name: str, *, yes: bool) -> bool:
    check_name(name)
    catalog = open_catalog(load_config(config_file, with_sources=False))
    secret, index = secrets_folder(config_file) / name, catalog.index(name)
    if not (catalog.indexes_of(name) or history(catalog.state, name).jobs or secret.exists()):
        raise UsageError(f"Nothing is stored for a source named {name}.")

    files = counted(index.statistics.count_files() if index else 0, "indexed file")
    what = f"{name}: {files}{', its stored sign-in' if secret.exists() else ''} and its history"
    if not yes and not _is_confirmed(f"Remove {what}?"):
        out.print("Nothing was removed. To go ahead without being asked, add --yes.")
        return False
    if catalog.has_state or catalog.indexes_of(name):
        catalog.prepare()
        rebuild.remove(catalog, name)
    secret.unlink(missing_ok=True)
    out.print(safe(f"Removed {what}."))
    if name in ConfigFile(config_file).read().get("sources", ()):
        out.print(safe(f"It is still in {config_file}, so the next sync will index it again.", "yellow"))
    return True


def _restore_vectors(config: Config, name: str) -> bool:
    """The files that were copied have brought their vectors along, and these have yet to be indexed."""
    report = Report(source=name, completed=True)
    if config.semantic:
        sync_command.embed(Sources(config, [name]), report, EmbeddingStage.restore)
    return report.completed


def _is_confirmed(question: str) -> bool:
    try:
        return bool(sys.stdin) and typer.confirm(question, err=True)
    except typer.Abort:
        return False


def _print_serving(catalog: Catalog, name: str) -> None:
    if index := catalog.index(name):
        out.print(f"{name} is now served by {index.info.name}, with {counted(index.statistics.count_files(), 'file')}.")
        out.print(f"`docferry rollback {name}` returns to the index before it.")
        if index.info.has_old_format:
            out.print("This index has an older format, so the next `docferry sync` or `docferry serve` migrates it.")
