"""Judging and repairing the text of a PDF's pages."""

import pytest

from pipelines.extract.text import text_layer

PROSE = "The tenant shall keep the slipway clear of seaweed. "


def shifted(text, by):
    return "".join(letter if letter == " " else chr(ord(letter) + by) for letter in text)


@pytest.mark.parametrize(
    ("text", "unmapped_share", "is_garbled"),
    [
        (shifted(PROSE, 0xE000), 0, True),
        (shifted("Tenancy agreement ", 0xF000) + PROSE * 20, 0, True),
        ("\ufffd" * 60, 0, True),
        ("Договор аренды причала".encode("cp1251").decode("latin-1"), 0, True),
        (shifted(PROSE, -29), 1, True),
        (PROSE, 1, False),
        (f"\uf0b7 {PROSE}" * 9, 0, False),
        ("Þjóðin á í erfiðleikum, créée à Noël", 0, False),
        ("12 345 67.8 " * 9, 0, False),
    ],
)
def test_garbage_is_told_from_text(text, unmapped_share, is_garbled):
    assert text_layer.faults_of([text], [unmapped_share]).garbled == ((0,) if is_garbled else ())


@pytest.mark.parametrize("text", ["DDUUEE", "DDDUUUEEE", "TotalTotal", "Pay nowPay now", "11,,225500 TToottaall::"])
def test_overprinting_is_noticed(text):
    assert text_layer.is_overprinted(f"{PROSE}\n{text}\n")


@pytest.mark.parametrize("text", ["bookkeeper", "ccddee", "202020", "........", "\\space\\space", "xxxxxx"])
def test_other_repetition_costs_no_second_reading(text):
    assert not text_layer.is_overprinted(f"{PROSE}\n{text}\n")


def test_small_capitals_and_old_style_digits_become_plain_ones():
    assert text_layer.repaired(f"H{shifted('arbour 1926', 0xF700)}") == "Harbour 1926"


def test_a_line_that_pdfium_has_doubled_is_noticed():
    lines = ("Invoice total Invoice total", "Overdue Overdue", "1 1", "that is that")

    assert [text_layer.has_doubled_lines(f"{PROSE}\n{line}\n") for line in lines] == [True, True, False, False]
