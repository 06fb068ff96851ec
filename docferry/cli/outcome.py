"""Turns a command's outcome into a message and an exit status."""

from collections.abc import Callable
from typing import NoReturn

import typer

from connectors import SetupError
from docferry.cli.logs import configure_logs
from docferry.cli.terminal import out, print_error
from docferry.errors import ServiceError, UsageError
from pipelines.index.search import QueryError
from sync.errors import JOB_ERRORS

NOT_COMPLETED = 1
BAD_USAGE = 2


def run(command: Callable[[], bool | None], *, verbose: bool = False) -> NoReturn:
    """A command returns False when it has said for itself why it did not complete."""
    configure_logs(verbose=verbose)
    out.file.reconfigure(errors="backslashreplace")  # type: ignore[attr-defined]
    try:
        raise typer.Exit(NOT_COMPLETED if command() is False else 0)
    except (UsageError, SetupError, QueryError) as error:
        print_error(str(error))
        raise typer.Exit(BAD_USAGE) from None
    except (*JOB_ERRORS, ServiceError) as error:
        print_error(str(error))
        raise typer.Exit(NOT_COMPLETED) from None
