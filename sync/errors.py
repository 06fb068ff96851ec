"""The errors that stop a job, and how any error is worded for the operator."""

import traceback
from pathlib import Path

import structlog

from connectors import SourceError
from pipelines.embed.errors import ModelError
from pipelines.extract.tika.errors import TikaError
from pipelines.index import ClusterError
from pipelines.parsers.sandbox import SandboxError

log = structlog.get_logger()


class SyncError(Exception):
    """The job cannot go on."""


class LateWrite(SyncError):
    """A write may have landed after the lease had gone to another job."""


class JobEnded(SyncError):
    """Raised in a worker when the job that sent its batch has ended."""


class AlreadyRunning(SyncError):
    """Another process or thread holds the lease that this work needs."""


class SourceRemoved(SyncError):
    """`docferry remove` has deleted the source's index since this work began."""

    def __init__(self) -> None:
        super().__init__("The source's index was removed after this run began. To index it anew, run again.")


JOB_ERRORS = (SourceError, TikaError, SandboxError, ModelError, ClusterError, SyncError)
"""Everything that stops a job with a message for people, as opposed to a bug."""


def describe(error: Exception, *also_expected: type[Exception]) -> str:
    """Return a message for the operator. An unexpected error's text may hold a secret, so it is left out."""
    if isinstance(error, (*JOB_ERRORS, *also_expected)):
        return str(error)
    log.debug("An unexpected error", type=type(error).__name__, stack="".join(traceback.format_tb(error.__traceback__)))
    detail = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(*Path(frames[-1].filename).parts[-2:])}:{frames[-1].lineno}" if frames else ""
    return f"Unexpected {type(error).__name__}{detail}{place}. If it recurs, report what `sync --verbose` logs."
