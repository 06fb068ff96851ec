"""The messages between a job and its workers. Workers get ids, and take the rest from the index and their settings."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, Protocol

from pydantic import BaseModel

HEARTBEAT_INTERVAL = 3.0
BATCH_TIMEOUT = 20.0
"""After this many seconds with no word about a batch, the job sends it again."""


class Batch(BaseModel, frozen=True):
    """Some files of one source, for a worker to read or to embed."""

    stage: Literal["fill", "embed"] = "fill"
    source: str
    ids: list[str] = []
    lease: str
    """The token of the stage's lease, without which a worker writes nothing."""
    fingerprint: str
    """A digest of the stage's settings, which the worker's must match."""
    tools: frozenset[str] = frozenset()
    """The converters and OCR that the job has. A worker that lacks one leaves the files that need it to the job."""


class BatchStatus(BaseModel):
    """What a worker last reported about a batch."""

    worker: str
    state: Literal["reading", "done", "given_back"] = "reading"
    heartbeat: int = 0
    error: str | None = None
    read: Counter[str] = Counter()
    downloaded: int = 0
    embedded: Counter[str] = Counter()
    left: list[str] = []
    """For each file that the worker has left to the job, the cause."""


class WorkersUnavailable(Exception):
    """The queue cannot be reached, or no worker answers."""


class Workers(Protocol):
    """A job's view of its workers. Each method raises `WorkersUnavailable` if they cannot be reached."""

    def ping(self) -> None: ...
    def send(self, ticket: str, batch: Batch) -> None: ...
    def statuses(self, tickets: Sequence[str]) -> list[BatchStatus | None]: ...
