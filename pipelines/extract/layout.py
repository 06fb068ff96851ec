"""Records where a text's lines and table cells end, so that it can be shown as it was.

The ingest pipeline puts a text on one line, and may redact it. So the layout holds no text, only the length of each
piece and what follows it: `12n5t3p` is 12 characters, a new line, 5 more, a tab, 3 more, and a new paragraph.
"""

import re
from collections.abc import Iterator

MAX_PIECES = 4000
MAX_TABS = 50
GAP = re.compile(r"([\t\n]\s*)")
ENTRY = re.compile(r"(\d+)([np]?)(t*)")
# A few sentences or, where there are none, as many words.
PASSAGE = re.compile(r".{300,1000}?(?:[.!?] |。)|.{1,1000}(?: |$)|.{1,1000}", re.MULTILINE)

Span = tuple[int, int]
Line = list[Span]
"""The start and end of each cell in a line. An empty line stands between two paragraphs."""


def layout_of(text: str) -> str:
    """The layout of a text's first `MAX_PIECES` lines and cells."""
    parts = GAP.split(text.replace("\ufffd", "").lstrip(), MAX_PIECES)
    return "".join(f"{len(' '.join(parts[at - 1].split()))}{_code(parts[at])}" for at in range(1, len(parts), 2))


def _code(gap: str) -> str:
    return ("", "n", "p")[min(gap.count("\n"), 2)] + "t" * min(gap.rpartition("\n")[2].count("\t"), MAX_TABS)


def lines_of(body: str, layout: str) -> Iterator[Line]:
    """Split a body as the pipeline left it. From where the layout ends or no longer fits, it is cut into passages."""
    start, line = 0, Line()
    for length, line_end, tabs in ENTRY.findall(layout):
        if body[(end := start + int(length)) : end + 1] != " ":
            break
        line.append((start, end))
        if line_end:
            yield from [line] if line_end == "n" else [line, []]
            line = []
        line += [(end, end)] * (len(tabs) - (not line_end))  # These cells are empty.
        start = end + 1
    for number, passage in enumerate(PASSAGE.finditer(body, start)):
        yield from [[], [passage.span()]] if number else [[*line, passage.span()]]
