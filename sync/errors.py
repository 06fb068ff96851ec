from connectors import SourceError
from pipelines.extract import TikaError
from pipelines.index import ClusterError
from pipelines.parsers.sandbox import SandboxError


class SyncError(Exception):
    """The job cannot go on."""


class LateWrite(SyncError):
    """A write may have landed after the lease had gone to another job."""


class JobEnded(SyncError):
    """The one for which a worker was reading."""


class AlreadyRunning(SyncError):
    pass


JOB_ERRORS = (SourceError, TikaError, SandboxError, ClusterError, SyncError)
"""Everything that stops a job with a message for people, as opposed to a bug."""
