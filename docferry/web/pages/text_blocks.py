"""Groups the lines of a file's text into headings, paragraphs and tables."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from pipelines.extract.text.layout import Line, Span, lines_of
from pipelines.index.search.highlights.snippet import Snippet

MIN_WRAPPED_LENGTH = 40
LIST_MARKER = re.compile(r"(?:\w|[ivx]+)[.)] ")

Kind = Literal["heading", "paragraph", "table"]


@dataclass(frozen=True)
class Block:
    kind: Kind
    rows: list[list[Snippet]]
    """Each line's cells. Only a table's lines have more than one."""


def blocks_of(text: Snippet, layout: str, headings: Set[str], *, is_wrapped: bool) -> Iterator[Block]:
    """`is_wrapped` says that lines may have been broken only to fit a page. They would look ragged on a phone."""

    def kind_of(line: Line) -> Kind | None:
        if len(line) != 1:
            return "table" if line else None
        return "heading" if text.text[slice(*line[0])] in headings else "paragraph"

    all_lines: Iterable[Line] = map(_without_indent, lines_of(text.text, layout))
    for kind, group in groupby(_unwrapped(text.text, all_lines) if is_wrapped else all_lines, kind_of):
        lines = list(group)
        filled = {column for line in lines for column, (start, end) in enumerate(line) if start < end}
        if kind:
            yield Block(kind, [[text.between(*cell) for n, cell in enumerate(line) if n in filled] for line in lines])


def _without_indent(line: Line) -> Line:
    """Tabs beside a line's only text make no table."""
    filled = [(start, end) for start, end in line if start < end]
    return line if len(filled) > 1 else filled


def _unwrapped(text: str, lines: Iterable[Line]) -> list[Line]:
    joined: list[Line] = []
    for line in lines:
        last = len(joined) - (2 if joined[-1:] == [[]] else 1)  # With wide spacing, each line seems a paragraph.
        if last >= 0 and len(joined[last]) == len(line) == 1 and _goes_on(text, joined[last][0], line[0]):
            joined[last:] = [[(joined[last][0][0], line[0][1])]]
        else:
            joined.append(line)
    return joined


def _goes_on(text: str, line: Span, next_line: Span) -> bool:
    start, end = line
    is_mid_sentence = text[next_line[0]].islower() and (text[end - 1].isalnum() or text[end - 1] in ",)")
    return end - start > MIN_WRAPPED_LENGTH and is_mid_sentence and not LIST_MARKER.match(text, next_line[0])
