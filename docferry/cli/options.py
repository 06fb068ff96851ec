"""The options that many commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CONFIG = Path("config.yml")
ConfigFile = Annotated[Path, typer.Option("--config", "-c", metavar="FILE", help="The configuration.")]
OptionalConfigFile = Annotated[
    Path | None, typer.Option("--config", "-c", metavar="FILE", help="The configuration. Default: config.yml, if any.")
]
AsPerson = Annotated[str | None, typer.Option("--as", metavar="EMAIL", help="Apply this person's permissions.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Log every file that is read.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def given_or_default(config: Path | None) -> Path | None:
    return config or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)
