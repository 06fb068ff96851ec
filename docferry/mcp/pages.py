"""Cuts a file's text into pages that an assistant can take in at once."""

from pipelines.extract.text.layout import lines_of

PAGE_LENGTH = 20_000
MAX_WORD_LENGTH = 100


def count_pages(body: str) -> int:
    return max(-(-len(body) // PAGE_LENGTH), 1)


def page_of(offset: int) -> int:
    """Return the number of the page that has this place in the text."""
    return offset // PAGE_LENGTH + 1


def page_text(body: str, layout: str, number: int) -> str:
    """Return one page, with its line breaks, and with tabs between a table's cells. The first is 1."""
    start, end = _page_start(body, number), _page_start(body, number + 1)
    lines: list[str] = []
    for cells in lines_of(body, layout):
        if cells and cells[0][0] >= end:
            break
        if lines or (cells and cells[-1][1] > start):
            lines.append("\t".join(body[max(a, start) : min(b, end)] for a, b in cells).strip(" "))
    return "\n".join(lines).strip("\n")


def _page_start(body: str, number: int) -> int:
    """A page begins with a whole word, if the text has spaces."""
    start = (number - 1) * PAGE_LENGTH
    if start >= len(body):
        return len(body)
    return body.rfind(" ", max(start - MAX_WORD_LENGTH, 0), start) + 1 or start
