"""Groups the lines of a file's text into headings, paragraphs and tables."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from pipelines.extract.layout import Line, Span, lines_of
from pipelines.index.search.snippet import Snippet

MIN_WRAPPED_LENGTH = 40


@dataclass(frozen=True)
class Block:
    kind: Literal["heading", "paragraph", "table"]
    rows: list[list[Snippet]]
    """Each line's cells. Only a table's lines have more than one."""


def blocks_of(text: Snippet, layout: str, headings: Set[str]) -> Iterator[Block]:
    def kind_of(line: Line) -> str | None:
        if len(filled := _filled(line)) != 1:
            return "table" if filled else None
        return "heading" if text.text[slice(*filled[0])] in headings else "paragraph"

    for kind, lines in groupby(lines_of(text.text, layout), kind_of):
        if kind == "table":
            yield Block("table", [[text.between(*cell) for cell in line] for line in lines])
        elif kind == "heading":
            yield from (Block("heading", [[text.between(*_filled(line)[0])]]) for line in lines)
        elif kind:
            spans = _unwrapped(text.text, [_filled(line)[0] for line in lines])
            yield Block("paragraph", [[text.between(*span)] for span in spans])


def _filled(line: Line) -> list[Span]:
    return [(start, end) for start, end in line if start < end]


def _unwrapped(text: str, lines: list[Span]) -> list[Span]:
    """Join the lines that were broken only to fit a page, which would look ragged on a narrower screen."""
    joined = lines[:1]
    for start, end in lines[1:]:
        before, last = joined[-1][0], text[joined[-1][1] - 1]
        if start - before > MIN_WRAPPED_LENGTH and (last == "," or (text[start].islower() and last not in ":;{}")):
            joined[-1] = before, end
        else:
            joined.append((start, end))
    return joined
