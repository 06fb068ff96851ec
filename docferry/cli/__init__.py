"""The command line. Each command imports its work when it runs, which keeps `--help` quick."""

import gc
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from docferry.cli.allocator import limit_arenas

app = typer.Typer(
    help="Makes Dropbox, Google Drive and file shares searchable in Elasticsearch.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

GC_THRESHOLD = 20_000  # Imports and jobs make millions of objects, and hardly any cycles.
DEFAULT_CONFIG = Path("config.yml")
ConfigFile = Annotated[Path, typer.Option("--config", "-c", metavar="FILE", help="The configuration.")]
OptionalConfigFile = Annotated[
    Path | None, typer.Option("--config", "-c", metavar="FILE", help="The configuration. Default: config.yml, if any.")
]
AsPerson = Annotated[str | None, typer.Option("--as", metavar="EMAIL", help="Apply this person's permissions.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Log every file that is read.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"docferry {version('docferry')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    folder: Annotated[Path | None, typer.Argument(help="A folder of your own, in place of the samples.")] = None,
    query: Annotated[str | None, typer.Option("--query", "-q", help="What to search for.")] = None,
    config: Annotated[
        Path | None, typer.Option("--config", "-c", metavar="FILE", help="Use this configuration's cluster and Tika.")
    ] = None,
) -> None:
    """Sync some sample documents and search them. Needs no configuration."""
    from docferry.cli import outcome
    from docferry.cli.commands import demo as demo_command

    outcome.run(lambda: demo_command.run(folder, query, config))


@app.command()
def init(
    folder: Annotated[Path | None, typer.Argument(help="A folder to index. Default: a new ./documents.")] = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Write a configuration to start from."""
    from docferry.cli import outcome
    from docferry.cli.commands import init as init_command

    outcome.run(lambda: init_command.run(config, folder))


@app.command()
def auth(
    source: str,
    team: Annotated[bool, typer.Option("--team", help="Dropbox: sign in for a whole team, as its admin.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Sign in to a source's Dropbox or Google account, for reading only."""
    from docferry.cli import outcome
    from docferry.cli.commands import auth as auth_command

    outcome.run(lambda: auth_command.run(config, source, team=team))


@app.command()
def check(config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Test every service, credential and pattern, and say how to fix what fails."""
    from docferry.cli import outcome
    from docferry.cli.commands import check as check_command

    outcome.run(lambda: check_command.run(config))


@app.command()
def sync(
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
    from docferry.cli.commands import sync as sync_command
    from sync.request import JobRequest

    run = sync_command.run_dry if dry_run else sync_command.run
    outcome.run(lambda: run(config, sources or [], JobRequest(full, allow_deletes), as_json=as_json), verbose=verbose)


@app.command()
def serve(verbose: Verbose = False, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Keep the index fresh, and serve the search page and the custom source API."""
    from docferry.cli import outcome
    from docferry.cli.commands import serve as serve_command

    outcome.run(lambda: serve_command.run(config), verbose=verbose, is_service=True)


@app.command()
def worker(verbose: Verbose = False, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Extract text for jobs that run on another machine. Not needed with only one machine."""
    from docferry.cli import outcome
    from docferry.cli.commands import worker as worker_command

    outcome.run(lambda: worker_command.run(config), verbose=verbose, is_service=True)


class _SearchCommand(TyperCommand):
    """Takes `-draft` for a word to exclude, and not for a bundle of short options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        def is_word(arg: str) -> bool:
            return bool(re.match("-[^-]", arg)) and not (arg == "-c" or (arg[1] == "c" and os.path.isfile(arg[2:])))

        return super().parse_args(ctx, [f" {arg}" if is_word(arg) else arg for arg in args])


@app.command(cls=_SearchCommand)
def search(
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
    from docferry.cli.commands import search as search_command
    from pipelines.index.search.request import SearchRequest

    request = SearchRequest(query=" ".join(query), sources=source or [], strict=strict, sort=sort, size=limit)
    outcome.run(lambda: search_command.run(config, request, email=email, as_json=as_json))


@app.command()
def extract(file: Path, as_json: AsJson = False, config: OptionalConfigFile = None) -> None:
    """Show the document that would be indexed for a local file. Needs no configuration."""
    from docferry.cli import outcome
    from docferry.cli.commands import extract as extract_command

    outcome.run(lambda: extract_command.run(_given_or_default(config), file, as_json=as_json))


@app.command()
def status(as_json: AsJson = False, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Show each source's jobs, age and totals, and the files whose text is missing."""
    from docferry.cli import outcome
    from docferry.cli.commands import status as status_command

    outcome.run(lambda: status_command.run(config, as_json=as_json))


@app.command()
def explain(
    target: Annotated[
        str, typer.Argument(metavar="PATH_OR_URL", help="The file's path, name or link, or SOURCE:PATH.")
    ],
    email: AsPerson = None,
    as_json: AsJson = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Say why a file is or is not found."""
    from docferry.cli import outcome
    from docferry.cli.commands import explain as explain_command

    outcome.run(lambda: explain_command.run(config, target, email, as_json=as_json))


@app.command()
def rebuild(
    source: str,
    extract: Annotated[bool, typer.Option("--extract", help="Also extract every file's text again.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Copy a source into a new index, with the current mapping and ingest pipeline. Search keeps working."""
    from docferry.cli import outcome
    from docferry.cli.commands import rebuild as rebuild_command

    outcome.run(lambda: rebuild_command.run_rebuild(config, source, extract=extract))


@app.command()
def rollback(source: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Switch back to the index from before the last rebuild, after bringing it up to date."""
    from docferry.cli import outcome
    from docferry.cli.commands import rebuild as rebuild_command

    outcome.run(lambda: rebuild_command.run_rollback(config, source))


@app.command()
def remove(
    source: str,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Delete everything that docferry stores for a source, even one that is no longer configured."""
    from docferry.cli import outcome
    from docferry.cli.commands import rebuild as rebuild_command

    outcome.run(lambda: rebuild_command.run_remove(config, source, yes=yes))


@app.command()
def role(email: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Print the Elasticsearch role that shows a person only what they may open."""
    from docferry.cli import outcome
    from docferry.cli.commands import role as role_command

    outcome.run(lambda: role_command.run(config, email))


@app.command()
def mcp(
    email: Annotated[str, typer.Option("--as", metavar="EMAIL", help="The person whose permissions apply.")],
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Let an assistant search and read files, by MCP over standard input and output."""
    from docferry.cli import outcome
    from docferry.cli.commands import mcp as mcp_command

    outcome.run(lambda: mcp_command.run(config, email))


token = typer.Typer(help="Make, list and revoke bearer tokens that act as one person.", no_args_is_help=True)
app.add_typer(token, name="token")


@token.command("create")
def create_token(
    email: Annotated[str, typer.Option("--as", metavar="EMAIL", help="The person as whom it acts.")],
    name: Annotated[str, typer.Option(metavar="TEXT", help="What it is for.")] = "",
    expires: Annotated[str | None, typer.Option(metavar="TIME", help="Such as 12h or 30d. Default: 90d.")] = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Make a token, and print it. It cannot be shown again."""
    from docferry.cli import outcome
    from docferry.cli.commands import token as token_command

    outcome.run(lambda: token_command.create(config, email, name, expires))


@token.command("list")
def list_tokens(
    email: Annotated[str | None, typer.Option("--as", metavar="EMAIL", help="Only this person's.")] = None,
    as_json: AsJson = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show the tokens that still work."""
    from docferry.cli import outcome
    from docferry.cli.commands import token as token_command

    outcome.run(lambda: token_command.show(config, email, as_json=as_json))


@token.command("revoke")
def revoke_token(
    given: Annotated[str, typer.Argument(metavar="ID", help="Its id in `token list`, or the token itself.")],
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """End a token at once."""
    from docferry.cli import outcome
    from docferry.cli.commands import token as token_command

    outcome.run(lambda: token_command.revoke(config, given))


@app.command()
def kibana(action: Literal["export"], config: OptionalConfigFile = None) -> None:
    """Print Kibana's data view, saved searches and dashboard as NDJSON."""
    from docferry.cli import outcome
    from docferry.cli.commands import kibana as kibana_command

    outcome.run(lambda: kibana_command.run(_given_or_default(config)))


@app.command()
def services(
    action: Literal["up", "down", "status"], as_json: AsJson = False, config: OptionalConfigFile = None
) -> None:
    """Start, stop or show the local Tika server and search node."""
    from docferry.cli import outcome
    from docferry.cli.commands import services as services_command

    outcome.run(lambda: services_command.run(_given_or_default(config), action, as_json=as_json))


def _given_or_default(config: Path | None) -> Path | None:
    return config or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)


def main() -> None:
    limit_arenas()
    gc.set_threshold(GC_THRESHOLD)
    app(prog_name="docferry")
