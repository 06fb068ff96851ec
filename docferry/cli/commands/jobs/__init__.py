"""The commands that run jobs, and tell how they went."""

from functools import partial
from typing import Annotated

import typer

from docferry.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, Verbose
from docferry.cli.options import AsPerson as AsPerson
from docferry.cli.options import OptionalConfigFile as OptionalConfigFile
from docferry.cli.options import given_or_default as given_or_default

PANEL = "Syncing"
app = typer.Typer()
command = partial(app.command, rich_help_panel=PANEL)


@command("sync")
def sync_command(
    sources: Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Default: all.")] = None,
    full: Annotated[bool, typer.Option("--full", help="List everything, not only what has changed.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan, and write nothing.")] = False,
    allow_deletes: Annotated[
        bool, typer.Option("--allow-deletes", help="Approve the mass deletions that the brake holds.")
    ] = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Bring the index up to date, with one job for each source."""
    from docferry.cli import outcome
    from docferry.cli.commands.jobs import sync
    from sync.request import JobRequest

    run = sync.run_dry if dry_run else sync.run
    outcome.run(lambda: run(config, sources or [], JobRequest(full, allow_deletes), as_json=as_json), verbose=verbose)


@command("serve")
def serve_command(verbose: Verbose = False, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Keep the index fresh, and serve the search page and the custom source API."""
    from docferry.cli import outcome
    from docferry.cli.commands.jobs import serve

    outcome.run(lambda: serve.run(config), verbose=verbose, is_service=True)


@command("worker")
def worker_command(verbose: Verbose = False, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Extract text for jobs that run on another machine. Not needed with only one machine."""
    from docferry.cli import outcome
    from docferry.cli.commands.jobs import worker

    outcome.run(lambda: worker.run(config), verbose=verbose, is_service=True)


@command("status")
def status_command(as_json: AsJson = False, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Show each source's jobs, age and totals, and the files whose text is missing."""
    from docferry.cli import outcome
    from docferry.cli.commands.jobs import status

    outcome.run(lambda: status.run(config, as_json=as_json))


@command("retry")
def retry_command(source: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Read a source's failed files again now."""
    from docferry.cli import outcome
    from docferry.cli.commands.jobs import control

    outcome.run(lambda: control.retry(config, source))


@command("pause")
def pause_command(source: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Stop a source's downloads. Deletions and changes of access still arrive."""
    from docferry.cli import outcome
    from docferry.cli.commands.jobs import control

    outcome.run(lambda: control.pause(config, source))


@command("resume")
def resume_command(source: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Start a paused source's downloads again."""
    from docferry.cli import outcome
    from docferry.cli.commands.jobs import control

    outcome.run(lambda: control.resume(config, source))
