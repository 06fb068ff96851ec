"""Makes several requests to a provider at the same time."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from connectors.http import MAX_CONCURRENT_REQUESTS

T = TypeVar("T")
R = TypeVar("R")


def map_in_threads(function: Callable[[T], R], arguments: Iterable[T]) -> list[R]:
    """Call `function` on each argument, a few at a time, and return the results in the arguments' order."""
    with ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS) as pool:
        return list(pool.map(function, arguments))
