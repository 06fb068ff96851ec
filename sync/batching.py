"""Cuts a stream into batches, by count or by size."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

MAX_BATCH_DOCUMENTS = 500
MAX_BATCH_BYTES = 4_000_000


def batched(values: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch


def batches_by_size(values: Iterable[T], size_of: Callable[[T], int], max_size: int | None = None) -> Iterator[list[T]]:
    """Yield batches that are small enough to be read from the cluster, or written to it, in one request."""
    batch: list[T] = []
    size = 0
    for value in values:
        batch.append(value)
        size += size_of(value)
        if len(batch) == MAX_BATCH_DOCUMENTS or size > (max_size or MAX_BATCH_BYTES):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
