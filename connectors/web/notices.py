"""Collects what a crawl has to tell the operator."""

from collections import defaultdict
from collections.abc import Iterator

from connectors import Notice
from connectors.naming import Examples

FAILED = "Could not read {pages}, and kept what was indexed: {examples}."
CLOSED = "docferry can no longer open {pages}, which nobody finds now: {examples}."
TRAP = (
    "The crawl has met a trap, where links lead on and on to pages that are much alike. It left out {pages}, and all "
    "that they lead to: {examples}. Add their folder to `exclude`. If they are real pages, set `detect_traps: false`."
)
TOO_DEEP = "`max_depth` has left out {pages}, and all that they lead to: {examples}. Raise it, or exclude them."
TOO_MANY = "`max_pages` has left out {pages}, and all that they lead to: {examples}. Raise it, or exclude them."
NO_TEXT = "Found no text in {pages} that JavaScript would draw, since docferry runs no scripts: {examples}."
LIMITS = {
    TRAP: "It seems to lie in a trap.",
    TOO_DEEP: "It is beyond `max_depth`.",
    TOO_MANY: "It is beyond `max_pages`.",
}
"""What `explain` says of a page that each limit has left out."""


class Notices:
    def __init__(self) -> None:
        self._examples: defaultdict[str, Examples] = defaultdict(Examples)

    def add(self, warning: str, url: str) -> None:
        self._examples[warning].add(url)

    def count(self, warning: str) -> int:
        return len(self._examples.get(warning, ()))

    def __iter__(self) -> Iterator[Notice]:
        for warning, examples in self._examples.items():
            yield Notice(warning.format(pages=examples.counted("page"), examples=examples))
