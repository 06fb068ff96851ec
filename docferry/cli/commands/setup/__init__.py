"""The commands that set docferry up."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from docferry.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, OptionalConfigFile, given_or_default
from docferry.cli.options import AsPerson as AsPerson
from docferry.cli.options import Verbose as Verbose

PANEL = "Setting up"
app = typer.Typer()
command = partial(app.command, rich_help_panel=PANEL)


@command("demo")
def demo_command(
    folder: Annotated[Path | None, typer.Argument(help="A folder of your own, in place of the samples.")] = None,
    query: Annotated[str | None, typer.Option("--query", "-q", help="What to search for.")] = None,
    config: Annotated[
        Path | None, typer.Option("--config", "-c", metavar="FILE", help="Use this configuration's cluster and Tika.")
    ] = None,
) -> None:
    """Sync some sample documents and search them. Needs no configuration."""
    from docferry.cli import outcome
    from docferry.cli.commands.setup import demo

    outcome.run(lambda: demo.run(folder, query, config))


@command("init")
def init_command(
    folder: Annotated[Path | None, typer.Argument(help="A folder to index. Default: a new ./documents.")] = None,
    workplace_search: Annotated[
        str | None,
        typer.Option(
            "--from-workplace-search",
            metavar="URL",
            help="Copy the settings and custom sources of a Workplace Search. Set WORKPLACE_SEARCH_API_KEY first.",
        ),
    ] = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Write a configuration to start from."""
    from docferry.cli import outcome
    from docferry.cli.commands.setup import init

    if workplace_search is not None:
        from docferry.cli.commands.setup import move_in

        outcome.run(lambda: move_in.run(config, workplace_search, folder))
    outcome.run(lambda: init.run(config, folder))


@command("auth")
def auth_command(
    source: str,
    team: Annotated[bool, typer.Option("--team", help="Dropbox: sign in for a whole team, as its admin.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Sign in to a source's Dropbox or Google account, for reading only."""
    from docferry.cli import outcome
    from docferry.cli.commands.setup import auth

    outcome.run(lambda: auth.run(config, source, team=team))


@command("check")
def check_command(config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Test every service, credential and pattern, and say how to fix what fails."""
    from docferry.cli import outcome
    from docferry.cli.commands.setup import check

    outcome.run(lambda: check.run(config))


@command("services")
def services_command(
    action: Literal["up", "down", "status"], as_json: AsJson = False, config: OptionalConfigFile = None
) -> None:
    """Start, stop or show the local Tika server and search node."""
    from docferry.cli import outcome
    from docferry.cli.commands.setup import services

    outcome.run(lambda: services.run(given_or_default(config), action, as_json=as_json))


@command("kibana")
def kibana_command(action: Literal["export"], config: OptionalConfigFile = None) -> None:
    """Print Kibana's data view, saved searches and dashboard as NDJSON."""
    from docferry.cli import outcome
    from docferry.cli.commands.setup import kibana

    outcome.run(lambda: kibana.run(given_or_default(config)))
