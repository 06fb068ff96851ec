"""Sets up logging to standard error, above the progress bar if there is one."""

import json
import logging
import sys
import warnings

import stamina
import structlog
from rich.text import Text
from structlog.processors import TimeStamper, add_log_level, format_exc_info
from structlog.typing import EventDict, Processor, WrappedLogger

from docferry.cli.terminal import err, safe

STYLES = {"debug": "dim", "warning": "yellow", "error": "red"}


def configure_logs(*, verbose: bool, is_service: bool) -> None:
    """A service's lines carry the time, and are JSON unless they go to a terminal."""
    # Libraries log addresses and headers, which can hold secrets. What matters of it reaches us as an exception.
    logging.disable()
    warnings.simplefilter("ignore")
    stamina.instrumentation.set_on_retry_hooks([_log_retry])
    processors: list[Processor] = [structlog.contextvars.merge_contextvars, format_exc_info]
    if is_service:
        processors.append(TimeStamper(fmt="iso"))
    processors += [add_log_level, _print_json] if is_service and not sys.stderr.isatty() else [_print]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG if verbose else logging.INFO),
    )


def _log_retry(details: stamina.instrumentation.RetryDetails) -> None:
    structlog.get_logger().debug("Retrying", in_seconds=round(details.wait_for, 1), cause=str(details.caused_by))


def _print(_logger: WrappedLogger, level: str, event: EventDict) -> str:
    time = f"{event.pop('timestamp')[:19]}Z " if "timestamp" in event else ""
    message = safe(event.pop("event"), STYLES.get(level, ""))
    details = "".join(f" {key}={value!r}" if " " in str(value) else f" {key}={value}" for key, value in event.items())
    err.print(Text.assemble((time, "dim"), message, safe(details, "dim")), soft_wrap=True)
    raise structlog.DropEvent


def _print_json(_logger: WrappedLogger, _level: str, event: EventDict) -> str:
    sys.stderr.write(f"{json.dumps(event, default=str)}\n")  # In one write, so that threads' lines stay whole.
    raise structlog.DropEvent
