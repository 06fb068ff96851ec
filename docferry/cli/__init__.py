"""The command line. Each command imports its work when it runs, which keeps `--help` quick."""

import gc
from typing import Annotated

import typer

from docferry.cli.allocator import limit_arenas
from docferry.cli.commands import files, indexes, jobs, people, setup

app = typer.Typer(
    help="Makes a company's cloud drives, file shares and intranet searchable in Elasticsearch.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (setup, jobs, files, people, indexes):
    app.add_typer(group.app)

GC_THRESHOLD = 20_000  # Imports and jobs make millions of objects, and hardly any cycles.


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


def main() -> None:
    limit_arenas()
    gc.set_threshold(GC_THRESHOLD)
    app(prog_name="docferry")
