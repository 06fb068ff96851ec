"""Logs go to standard error, above the progress bar if there is one."""

import logging
import warnings

import stamina
import structlog
from rich.text import Text
from structlog.typing import EventDict, WrappedLogger

from docferry.cli.terminal import err, safe

STYLES = {"debug": "dim", "warning": "yellow"}


def configure_logs(*, verbose: bool) -> None:
    # Libraries log addresses and headers, which can hold secrets. What matters of it reaches us as an exception.
    logging.disable()
    warnings.simplefilter("ignore")
    stamina.instrumentation.set_on_retry_hooks([_log_retry])
    structlog.configure(
        processors=[structlog.contextvars.merge_contextvars, _print],
        wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG if verbose else logging.INFO),
    )


def _log_retry(details: stamina.instrumentation.RetryDetails) -> None:
    structlog.get_logger().debug("Retrying", in_seconds=round(details.wait_for, 1), cause=str(details.caused_by))


def _print(_logger: WrappedLogger, level: str, event: EventDict) -> str:
    message = safe(event.pop("event"), STYLES.get(level, ""))
    details = "".join(f" {key}={value!r}" if " " in str(value) else f" {key}={value}" for key, value in event.items())
    err.print(Text.assemble(message, safe(details, "dim")), soft_wrap=True)
    raise structlog.DropEvent
