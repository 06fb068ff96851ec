"""The commands that find and show files."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from docferry.cli.options import DEFAULT_CONFIG, AsJson, AsPerson, ConfigFile, OptionalConfigFile, given_or_default
from docferry.cli.options import Verbose as Verbose

PANEL = "Finding files"
app = typer.Typer()
command = partial(app.command, rich_help_panel=PANEL)


class _SearchCommand(TyperCommand):
    """Takes `-draft` for a word to exclude, and not for a bundle of short options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        def is_word(arg: str) -> bool:
            return bool(re.match("-[^-]", arg)) and not (arg == "-c" or (arg[1] == "c" and os.path.isfile(arg[2:])))

        return super().parse_args(ctx, [f" {arg}" if is_word(arg) else arg for arg in args])


@command("search", cls=_SearchCommand)
def search_command(
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="Keywords, a question, or a file's path.")],
    source: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Search only this source.")] = None,
    email: AsPerson = None,
    strict: Annotated[bool, typer.Option("--strict", help="Require every word, and correct no typo.")] = False,
    sort: Annotated[Literal["relevance", "date"], typer.Option(help="With date, the newest is first.")] = "relevance",
    limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="How many files to show.")] = 10,
    as_json: AsJson = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Find files by their text or their name."""
    from docferry.cli import outcome
    from docferry.cli.commands.files import search
    from pipelines.index.search.request import SearchRequest

    request = SearchRequest(query=" ".join(query), sources=source or [], strict=strict, sort=sort, size=limit)
    outcome.run(lambda: search.run(config, request, email=email, as_json=as_json))


@command("explain")
def explain_command(
    target: Annotated[
        str, typer.Argument(metavar="PATH_OR_URL", help="The file's path, name or link, or SOURCE:PATH.")
    ],
    email: AsPerson = None,
    query: Annotated[str | None, typer.Option("--query", "-q", help="Also say why this query misses it.")] = None,
    as_json: AsJson = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Say why a file is or is not found."""
    from docferry.cli import outcome
    from docferry.cli.commands.files import explain

    outcome.run(lambda: explain.run(config, target, email, query, as_json=as_json))


@command("extract")
def extract_command(file: Path, as_json: AsJson = False, config: OptionalConfigFile = None) -> None:
    """Show the document that would be indexed for a local file. Needs no configuration."""
    from docferry.cli import outcome
    from docferry.cli.commands.files import extract

    outcome.run(lambda: extract.run(given_or_default(config), file, as_json=as_json))


@command("mcp")
def mcp_command(
    email: Annotated[str, typer.Option("--as", metavar="EMAIL", help="The person whose permissions apply.")],
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Let an assistant search and read files, by MCP over standard input and output."""
    from docferry.cli import outcome
    from docferry.cli.commands.files import mcp

    outcome.run(lambda: mcp.run(config, email))
