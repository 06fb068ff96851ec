"""Turns the requests that many calls of one function make into a few batches, with no change to that function."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from googleapiclient.http import HttpRequest

T = TypeVar("T")
R = TypeVar("R")

MAX_BATCH_SIZE = 100


class BatchSender(Protocol):
    @property
    def identity(self) -> Hashable:
        """It is equal for senders whose requests can share a batch."""

    def get_batch(self, requests: Sequence[HttpRequest]) -> dict[str, Any]:
        """Return the answers of those that succeed, by their addresses."""


class _Wanted(Exception):
    def __init__(self, sender: BatchSender, request: HttpRequest) -> None:
        self.sender, self.request = sender, request


_answers: ContextVar[dict[tuple[Hashable, str], Any] | None] = ContextVar("answers", default=None)


def map_in_batches(function: Callable[[T], R], arguments: Iterable[T]) -> list[R]:
    """Call `function` on each argument. It must be safe to begin again.

    Each call runs until it needs an answer that is not there yet. Those are fetched together, and the calls repeated.
    """
    waiting, results = dict(enumerate(arguments)), dict[int, R]()
    answers: dict[tuple[Hashable, str], Any] = {}
    token = _answers.set(answers)
    try:
        while waiting:
            wanted = defaultdict[Hashable, dict[str, _Wanted]](dict)
            for number, argument in list(waiting.items()):
                try:
                    results[number] = function(argument)
                    del waiting[number]
                except _Wanted as one:
                    wanted[one.sender.identity][one.request.uri] = one
            for identity, by_address in wanted.items():
                found = _fetch(list(by_address.values()))
                answers |= {(identity, address): found.get(address) for address in by_address}
    finally:
        _answers.reset(token)
    return [results[number] for number in range(len(results))]


def batched_answer(sender: BatchSender, request: HttpRequest) -> Any:
    """Return a request's answer from a batch. With None it must be sent alone, which also deals with any failure."""
    if (answers := _answers.get()) is None:
        return None
    if (sender.identity, request.uri) not in answers:
        raise _Wanted(sender, request)
    return answers[sender.identity, request.uri]


def _fetch(wanted: list[_Wanted]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for start in range(0, len(wanted), MAX_BATCH_SIZE):
        if len(batch := wanted[start : start + MAX_BATCH_SIZE]) > 1:
            found |= batch[0].sender.get_batch([one.request for one in batch])
    return found
