"""Records where a text's lines and table cells end, so that it can be shown as it was.

The ingest pipeline puts a text on one line, and may redact it. So the layout holds no text, only the length of each
piece and what follows it: `12n5t3p` is 12 characters, a new line, 5 more, a tab, 3 more, and a new paragraph.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

MAX_PIECES = 4000
MAX_TABS = 50
CELL_END = re.compile(r"([\t\n]\s*)")
LINE_END = re.compile(r"(\n\s*)")
ENTRY = re.compile(r"(\d+)([np]?)(t*)")
# A few sentences or, where there are none, as many words.
PASSAGE = re.compile(r".{300,1000}?(?:[.!?] |。)|.{1,1000}(?: |$)|.{1,1000}", re.MULTILINE)

Span = tuple[int, int]
Line = list[Span]
"""The start and end of each cell in a line. An empty line stands between two paragraphs."""


def layout_of(text: str) -> str:
    """The layout of a text's first `MAX_PIECES` cells or lines, and then of as many more whole lines."""
    *parts, rest = CELL_END.split(text.replace("\ufffd", "").strip(), MAX_PIECES)
    parts += LINE_END.split(rest, MAX_PIECES)
    if len(parts) <= 4 * MAX_PIECES:
        parts.append("\n")  # With the last piece too, any change of the text's length shows.
    lengths = map(len, map(" ".join, map(str.split, parts[:-1:2])))  # As the pipeline leaves each piece.
    return "".join(map("{}{}".format, lengths, map(_code, parts[1::2])))


@lru_cache(32)  # A text has thousands of gaps, but few kinds of them.
def _code(gap: str) -> str:
    return ("", "n", "p")[min(gap.count("\n"), 2)] + "t" * min(gap.rpartition("\n")[2].count("\t"), MAX_TABS)


def lines_of(body: str, layout: str) -> Iterator[Line]:
    """Split a body as the pipeline left it. What the layout does not cover is cut into passages.

    That is all of it if the pipeline has moved any piece, since values could otherwise land in the wrong cells.
    """
    entries = ENTRY.findall(layout)
    starts = list(accumulate((int(length) + 1 for length, _, _ in entries), initial=0))
    if any(start - 1 != len(body) and body[start - 1 : start] != " " for start in starts[1:]):
        entries, starts = [], [0]
    line = Line()
    for (_, line_end, tabs), (start, next_start) in zip(entries, pairwise(starts), strict=True):
        line.append((start, next_start - 1))
        if line_end:
            yield from [line] if line_end == "n" else [line, []]
            line = []
        line += [(start, start)] * (len(tabs) - (not line_end))  # These cells are empty.
    for passage in PASSAGE.finditer(body, starts[-1]):
        yield from [[passage.span()], []]
