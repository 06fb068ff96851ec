"""Turns a command's outcome into a message and an exit status."""

import errno
import os
import sys
from collections.abc import Callable
from io import TextIOWrapper
from typing import NoReturn

import structlog
import typer

from connectors import SetupError, deadlines
from docferry.cli.logs import configure_logs
from docferry.cli.terminal import print_error
from docferry.errors import ServiceError, UsageError
from pipelines.index.search.syntax.parse import QueryError
from sync.errors import JOB_ERRORS

NOT_COMPLETED = 1
BAD_USAGE = 2
INTERRUPTED = 130
BROKEN_PIPE = 141  # What a shell reports for any program whose reader, such as `head`, has had enough.


def run(command: Callable[[], bool | None], *, verbose: bool = False, is_service: bool = False) -> NoReturn:
    """Run a command and exit. A command returns False when it has itself said why it did not complete."""
    configure_logs(verbose=verbose, is_service=is_service)
    deadlines.install()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    complain = structlog.get_logger().error if is_service and not sys.stderr.isatty() else print_error
    try:
        status = NOT_COMPLETED if command() is False else 0
        print(end="", flush=True)
        raise typer.Exit(status)
    except (UsageError, SetupError, QueryError) as error:
        complain(str(error))
        raise typer.Exit(BAD_USAGE) from None
    except (*JOB_ERRORS, ServiceError) as error:
        complain(str(error))
        raise typer.Exit(NOT_COMPLETED) from None
    except KeyboardInterrupt:
        print_error("Interrupted. Nothing is lost: run it again to go on.")
        raise typer.Exit(INTERRUPTED) from None
    except BrokenPipeError:
        _discard_output()
        raise typer.Exit(BROKEN_PIPE) from None
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        _discard_output()
        complain("The disk is full, so the output is incomplete. Make room, and run again.")
        raise typer.Exit(NOT_COMPLETED) from None


def _discard_output() -> None:
    """Python would otherwise try again to write what is in its buffer as it exits, and print that error."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
