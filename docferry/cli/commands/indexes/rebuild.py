"""`docferry rebuild`, `rollback`, `rename` and `remove`."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from docferry.cli.commands.jobs import sync as sync_command
from docferry.cli.progress_bar import progress_bar
from docferry.cli.terminal import counted, err, is_confirmed, out, safe
from docferry.config import Config, load_config
from docferry.config.document import ConfigFile
from docferry.config.secrets import secrets_folder
from docferry.errors import UsageError
from docferry.wiring import Sources, open_catalog
from pipelines.index import Catalog
from pipelines.index.settings import IndexName
from sync.custom.transfer import is_synced
from sync.embed.run import EmbeddingStage
from sync.rebuild import run as rebuild
from sync.rebuild.rename import rename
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


def run_rename(config_file: Path, old: str, new: str, *, yes: bool) -> bool:
    check_name(old)
    config = load_config(config_file)
    if old in config.sources or new not in config.sources:
        raise UsageError(f"First change the name {old} to {new} under `sources` in {config_file}.")
    if not (index := (catalog := open_catalog(config)).index(old)):
        raise UsageError(f"Nothing is stored for a source named {old}.")
    if index.statistics.count_files() and is_synced(index) == config.sources[new].is_custom:
        raise UsageError(f"Only one of {old} and {new} is a custom source, so they cannot be the same.")
    if (target := catalog.index(new)) and (present := target.statistics.count_files()) and not yes:
        err.print(
            f"{new} already has {counted(present, 'file')}. Unless it is the same source as {old}, a merge loses "
            "documents and mixes up permissions.",
            style="yellow",
        )
        if not is_confirmed(f"Merge {old} into {new}?"):
            out.print("Nothing was changed. To go ahead without being asked, add --yes.")
            return False
    catalog.prepare()
    secret, new_secret = (secrets_folder(config_file) / name for name in (old, new))
    if secret.exists() and not new_secret.exists():
        secret.rename(new_secret)
    with progress_bar(new) as progress:
        rename(catalog, old, new, config.sources[new].selection.readers or frozenset(), progress)
    files = catalog.start_up(config.sources)[new].statistics.count_files()
    out.print(f"{old} is now {new}, with {counted(files, 'file')}.")
    return _restore_vectors(load_config(config_file), new)


def run_remove(config_file: Path, name: str, *, yes: bool) -> bool:
    check_name(name)
    catalog = open_catalog(load_config(config_file, with_sources=False))
    secret, index = secrets_folder(config_file) / name, catalog.index(name)
    if not (catalog.indexes_of(name) or history(catalog.state, name).jobs or secret.exists()):
        raise UsageError(f"Nothing is stored for a source named {name}.")

    files = counted(index.statistics.count_files() if index else 0, "indexed file")
    what = f"{name}: {files}{', its stored sign-in' if secret.exists() else ''} and its history"
    if index and index.statistics.latest_pushed(0).total:
        err.print(f"This is the only copy of those documents. `docferry export {name}` saves them.", style="yellow")
    if not yes and not is_confirmed(f"Remove {what}?"):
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


def _print_serving(catalog: Catalog, name: str) -> None:
    if index := catalog.index(name):
        out.print(f"{name} is now served by {index.info.name}, with {counted(index.statistics.count_files(), 'file')}.")
        out.print(f"`docferry rollback {name}` returns to the index before it.")
        if index.info.has_old_format:
            out.print("This index has an older format, so the next `docferry sync` or `docferry serve` migrates it.")
