"""What passes between a job and its workers. They get ids, and take the rest from the index and their own settings."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, Protocol

from pydantic import BaseModel

HEARTBEAT_INTERVAL = 3.0
DEADLINE = 20.0


class Batch(BaseModel, frozen=True):
    source: str
    ids: list[str]
    lease: str
    """Names the fill's lease, without which a worker writes nothing."""
    setup: str
    """A digest of the source's settings, which the worker's must match."""
    aids: frozenset[str]
    """The converters and OCR that the job has. A file that needs one is left to it by a worker that has not."""


class BatchStatus(BaseModel):
    """What a worker last said of a batch."""

    worker: str
    state: Literal["reading", "done", "given_back"] = "reading"
    beat: int = 0
    error: str | None = None
    read: Counter[str] = Counter()
    downloaded: int = 0
    left: list[str] = []
    """The cause for each file that it has left to the job."""


class WorkersUnavailable(Exception):
    pass


class Workers(Protocol):
    """Each method raises `WorkersAway` if they cannot be reached."""

    def ping(self) -> None: ...
    def send(self, ticket: str, batch: Batch) -> None: ...
    def news(self, tickets: Sequence[str]) -> list[BatchStatus | None]: ...
