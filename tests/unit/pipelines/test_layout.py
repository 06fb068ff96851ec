"""A text's layout, and how the view of a file uses it."""

from hypothesis import given, settings
from hypothesis import strategies as st

from docferry.web.pages.text_blocks import blocks_of
from pipelines.extract.content import Content
from pipelines.extract.text import layout
from pipelines.extract.text.layout import layout_of, lines_of
from pipelines.index.schema.ingest import preview
from pipelines.index.search.highlights.snippet import Snippet

TEXTS = st.text("ab é語.\t\n\r\xa0\ufffd", max_size=60).map(str.strip)


def cells(body, text):
    return [[body[start:end] for start, end in line] for line in lines_of(body, layout_of(text))]


def blocks(text, headings=(), is_wrapped=True):
    found = blocks_of(Snippet(preview(text), []), layout_of(text), set(headings), is_wrapped=is_wrapped)
    return [(block.kind, [[cell.text for cell in row] for row in block.rows]) for block in found]


@settings(derandomize=True)
@given(TEXTS)
def test_the_lines_come_back_from_what_the_pipeline_leaves(text):
    lines = [preview(" ".join(line)) for line in cells(preview(text), text)]

    assert list(filter(None, lines)) == list(filter(None, map(preview, text.split("\n"))))


@settings(derandomize=True)
@given(TEXTS, TEXTS)
def test_whatever_a_pipeline_makes_of_a_text_is_shown_whole(text, body):
    shown = "".join(cell for line in cells(body, text) for cell in line)

    assert "".join(shown.split()) == "".join(body.split())


def test_a_layout_holds_no_text_and_has_a_limit():
    assert layout_of("Pay rates\n\nAnn\t\t4711\r\nBob") == "9p3tt4n3n"
    assert len(layout_of("word\n" * 100_000)) == 4 * layout.MAX_PIECES


def test_a_long_table_keeps_its_rows_after_it_has_lost_its_cells(monkeypatch):
    monkeypatch.setattr(layout, "MAX_PIECES", 2)
    text = "a\tb\nc\td\ne\tf\ng\th\ni\tj"

    assert cells(preview(text), text) == [["a", "b"], ["c d"], ["e f"], ["g h i j"], []]


def test_no_value_lands_in_another_cell_after_a_redaction():
    text = "Ann\t4711 0815\t500\nBob\t12\t70\nCy\t3\t900"

    assert cells(preview(text).replace("4711 0815", "X"), text) == [["Ann X 500 Bob 12 70 Cy 3 900"], []]
    assert cells(preview(text).replace("4711 0815", "#### ####"), text)[0] == ["Ann", "#### ####", "500"]


def test_only_typeset_text_is_unwrapped_and_never_a_list():
    log, items = (
        "info the service has started on its usual port\n" * 2,
        "a) the first of the things that we agreed on\n" * 2,
    )

    assert [len(found[0][1]) for found in (blocks(log, is_wrapped=False), blocks(items), blocks(log))] == [2, 2, 1]


def test_text_with_no_layout_is_cut_into_passages_that_can_be_read():
    sentences, unbroken = "This is one sentence of many. " * 100, "語" * 2500

    assert {line[0][-2:] for line in cells(sentences, "") if line} == {". "}
    assert [len(line[0]) for line in cells(unbroken, "") if line] == [1000, 1000, 500]


def test_headings_tables_and_wrapped_lines():
    wrapped = "A line that was broken only because the page had ended\nand goes on here."
    text = f"Rates\n{wrapped}\nA new line\n\n\tIndented\n\nName\tDay\tNight\nAnn\t\t12\n\t7\t9"

    assert blocks(text, ["Rates"]) == [
        ("heading", [["Rates"]]),
        ("paragraph", [[wrapped.replace("\n", " ")], ["A new line"]]),
        ("paragraph", [["Indented"]]),
        ("table", [["Name", "Day", "Night"], ["Ann", "", "12"], ["", "7", "9"]]),
    ]
    assert blocks(wrapped.replace("\n", "\n\n")) == [("paragraph", [[wrapped.replace("\n", " ")]])]
    assert blocks("Sheet\n\ta\t\tb\n\tc\t\td")[1] == ("table", [["a", "b"], ["c", "d"]])


@settings(derandomize=True)
@given(st.text("ab 語", max_size=400), st.text("ab 語", max_size=400))
def test_a_shortened_snippet_keeps_its_first_match(before, after):
    short = Snippet(f"{before}match{after}", [(len(before), len(before) + 5)]).shortened(120)

    assert (short.marked_texts(), len(short.text) <= 122) == (["match"], True)


def test_text_from_format_3_is_protected_wherever_it_may_be():
    def is_protected(mime_type, **facts):
        return Content("ok", "", mime_type, **facts).is_protected()

    assert all(map(is_protected, ("application/pdf", "application/zip", "message/rfc822")))
    assert is_protected("application/msword", conditions=["passwords=1234"])
    assert not is_protected("application/msword")
    assert not is_protected("application/pdf", thumbnail="data:")
    assert not is_protected("application/zip", may_copy=True)
