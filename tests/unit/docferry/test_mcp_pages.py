"""How a file's text is cut into pages for an assistant."""

from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from docferry.mcp.pages import count_pages, page_text
from pipelines.extract.text.layout import layout_of
from pipelines.index.schema.ingest import preview


def pages(text):
    body = preview(text)
    return [page_text(body, layout_of(text), number + 1) for number in range(count_pages(body))]


def test_lines_paragraphs_and_empty_cells_come_back():
    text = "Prices\n\nItem\tNet\tGross\nTea\t\t4"

    assert pages(text) == [text]


@given(st.text("ab \t\n", max_size=200))
def test_the_pages_have_each_character_once(text):
    with patch("docferry.mcp.pages.PAGE_LENGTH", 20), patch("docferry.mcp.pages.MAX_WORD_LENGTH", 5):
        assert "".join("".join(pages(text)).split()) == "".join(text.split())
