"""The commands that work on a source's indexes as a whole."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from docferry.cli.options import DEFAULT_CONFIG, ConfigFile
from docferry.cli.options import AsJson as AsJson
from docferry.cli.options import AsPerson as AsPerson
from docferry.cli.options import OptionalConfigFile as OptionalConfigFile
from docferry.cli.options import Verbose as Verbose
from docferry.cli.options import given_or_default as given_or_default

PANEL = "Indexes"
app = typer.Typer()
command = partial(app.command, rich_help_panel=PANEL)


@command("rebuild")
def rebuild_command(
    source: str,
    extract: Annotated[bool, typer.Option("--extract", help="Also extract every file's text again.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Copy a source into a new index, with the current mapping and ingest pipeline. Search keeps working."""
    from docferry.cli import outcome
    from docferry.cli.commands.indexes import rebuild

    outcome.run(lambda: rebuild.run_rebuild(config, source, extract=extract))


@command("rollback")
def rollback_command(source: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Switch back to the index from before the last rebuild, after bringing it up to date."""
    from docferry.cli import outcome
    from docferry.cli.commands.indexes import rebuild

    outcome.run(lambda: rebuild.run_rollback(config, source))


@command("export")
def export_command(source: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Print a custom source's documents and external identities as NDJSON."""
    from docferry.cli import outcome
    from docferry.cli.commands.indexes import transfer

    outcome.run(lambda: transfer.run_export(config, source))


@command("import")
def import_command(
    source: str,
    file: Annotated[Path, typer.Argument(metavar="NDJSON_FILE", help="The file to read, or - for standard input.")],
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Add to a custom source what `export` printed, or documents as Workplace Search returns them."""
    from docferry.cli import outcome
    from docferry.cli.commands.indexes import transfer

    outcome.run(lambda: transfer.run_import(config, source, file))


@command("rename")
def rename_command(
    old: str,
    new: str,
    yes: Annotated[bool, typer.Option("--yes", help="Merge into a source that has files without asking.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Move all that is stored for a source to the new name that it has in the configuration."""
    from docferry.cli import outcome
    from docferry.cli.commands.indexes import rebuild

    outcome.run(lambda: rebuild.run_rename(config, old, new, yes=yes))


@command("remove")
def remove_command(
    source: str,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Delete everything that docferry stores for a source, even one that is no longer configured."""
    from docferry.cli import outcome
    from docferry.cli.commands.indexes import rebuild

    outcome.run(lambda: rebuild.run_remove(config, source, yes=yes))
