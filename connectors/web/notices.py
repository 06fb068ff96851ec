"""Collects what a crawl has to tell the operator."""

from collections import defaultdict
from collections.abc import Iterator

from connectors import Notice
from connectors.naming import Examples

FAILED = "Could not read {pages}, and kept what was indexed: {examples}."
CLOSED = (
    "docferry can no longer open {pages}, which nobody finds now: {examples}. If its login has lapsed, renew that, "
    "and set `login_check`."
)
TRAP = (
    "The crawl has met a trap, where links lead on and on to pages that differ only in numbers and dates. It left out "
    "{pages}: {examples}. Add their folder to `exclude`. If they are real pages, set `detect_traps: false`."
)
TOO_DEEP = "The crawl left out {pages} beyond `max_depth`: {examples}. Raise that or, if it is a trap, exclude them."
TOO_MANY = "The crawl left out {pages} beyond `max_pages`: {examples}. Raise that or, if it is a trap, exclude them."
NO_TEXT = "Found no text in {pages} that JavaScript would draw, since docferry runs no scripts: {examples}."


class Notices:
    def __init__(self) -> None:
        self._examples: defaultdict[str, Examples] = defaultdict(Examples)

    def add(self, warning: str, url: str) -> None:
        self._examples[warning].add(url)

    def __iter__(self) -> Iterator[Notice]:
        for warning, examples in self._examples.items():
            yield Notice(warning.format(pages=examples.counted("page"), examples=examples))
