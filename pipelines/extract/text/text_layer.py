"""Repairs and judges the text that a PDF's pages gave: it may be only a stamp, garbage, or printed twice."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from pipelines.extract.text import hyphens

MAX_BARE_CHARACTERS = 50  # A page with fewer has at most a heading or a page number.
MAX_STAMP_CHARACTERS = 600  # A page with fewer may be a scan that was stamped, as signing services and courts do.

# A font without a valid map to Unicode gives private-use characters, control characters or U+FFFD.
# The private use area from U+F600 on is not among them, since Adobe has given it real glyphs.
NO_TEXT = "\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf5ff\ufffd\U000f0000-\U0010ffff"
NO_TEXT_RUN = re.compile(f"[{NO_TEXT}]{{2,}}")
SMALL_CAPITAL = re.compile("[\uf721-\uf7ff]")  # Old-style digits are here too.
SMALL_CAPITAL_OFFSET = 0xF700
# No language has accents on most of its letters, but Cyrillic or Greek does when it is mapped as Latin-1.
SUSPECT_RUN = re.compile(f"[{NO_TEXT}\xc0-\xff]{{2,}}")
ASCII_WORD = re.compile(r"(?<!\S)(?=[A-Za-z]*[aeiouy])[A-Za-z][a-z]+\b")
MIN_GARBAGE_SHARE = 0.3
MIN_GARBAGE_ALPHABET = 8  # Bullets and icons are private-use characters too, but few distinct ones.
MIN_UNMAPPED_SHARE = 0.5
MIN_WORD_SHARE = 0.2

HEXADECIMAL = re.compile("[0-9a-f]+", re.IGNORECASE)
PROSE = re.compile(r"(?=.*[^\W\d])[\w ,.:;!?'()/&%-]+")
MIN_OVERPRINTED_LENGTH = 6
OVERPRINT_SAMPLE_LENGTH = 100_000
MAX_CHANCE_CASES = 3


class PageFaults(NamedTuple):
    """The pages of a PDF whose text may not be what a person sees on them, counted from 0."""

    bare: tuple[int, ...] = ()
    """Pages with almost no text."""
    sparse: tuple[int, ...] = ()
    """Pages with no more text than a stamp has. The bare ones are among them."""
    garbled: tuple[int, ...] = ()


def faults_of(pages: Sequence[str], unmapped_shares: Sequence[float]) -> PageFaults:
    """Judge each page by its text, and by the share of its characters that their font does not map to Unicode."""
    lengths = [len(page.strip()) for page in pages]
    shares = zip_longest(pages, unmapped_shares[: len(pages)], fillvalue=0)
    return PageFaults(
        tuple(number for number, length in enumerate(lengths) if length < MAX_BARE_CHARACTERS),
        tuple(number for number, length in enumerate(lengths) if length < MAX_STAMP_CHARACTERS),
        tuple(number for number, (page, share) in enumerate(shares) if is_garbled(str(page), float(share))),
    )


def is_garbled(text: str, unmapped_share: float = 0) -> bool:
    """Whether a text, or a passage in it, came out as other characters than those that are shown."""
    if not (unmapped_share or SUSPECT_RUN.search(text)):
        return False
    length = len(text) - text.count(" ") - text.count("\n")
    # Old TeX fonts have no map, yet their codes are ASCII, so that their text is right.
    if unmapped_share > MIN_UNMAPPED_SHARE and sum(map(len, ASCII_WORD.findall(text))) < MIN_WORD_SHARE * length:
        return True
    suspect = " ".join(runs := SUSPECT_RUN.findall(text))
    alphabet = set("".join(run for run in NO_TEXT_RUN.findall(suspect) if len(run) > 2))
    return sum(map(len, runs)) > MIN_GARBAGE_SHARE * length or len(alphabet) >= MIN_GARBAGE_ALPHABET


def without_garbage(text: str) -> str:
    """The text without the characters that stand for nothing."""
    return re.sub(f"[{NO_TEXT}]+", " ", text)


def repaired(text: str) -> str:
    """Undo what typesetting does to words: hyphenation, and Adobe's private-use characters for small capitals."""
    return hyphens.rejoined(SMALL_CAPITAL.sub(lambda letter: chr(ord(letter[0]) - SMALL_CAPITAL_OFFSET), text))


def is_overprinted(text: str) -> bool:
    """Whether words or lines seem to be printed several times over, which is how some programs make them bold.

    That is a habit of the program, so the beginning shows it.
    """
    sample = text[:OVERPRINT_SAMPLE_LENGTH]
    return _are_often_repeated({*sample.split(), *map(str.strip, sample.splitlines())}, len(text))


def has_doubled_lines(text: str) -> bool:
    """Like `is_overprinted`, for PDFium's text. Where that misses an overprint, it puts a space between the copies."""
    lines = map(str.strip, text[:OVERPRINT_SAMPLE_LENGTH].splitlines())
    return _are_often_repeated({f"{line} " for line in lines if len(line) > MIN_OVERPRINTED_LENGTH}, len(text))


def _are_often_repeated(pieces: set[str], text_length: int) -> bool:
    """A longer text needs more cases, since it has more names like `scriptscript`, and costs more to read again."""
    repeated = (piece for piece in pieces if len(piece) >= MIN_OVERPRINTED_LENGTH and _is_repeated(piece))
    cases = [one for one in repeated if PROSE.fullmatch(one) and not HEXADECIMAL.fullmatch(one) and len(set(one)) > 2]
    return len(cases) > min(text_length // OVERPRINT_SAMPLE_LENGTH, MAX_CHANCE_CASES)


def _is_repeated(text: str) -> bool:
    """Whether a text is repeated letter by letter, as `DDUUEE` is, or as a whole, as `DUEDUE` is."""
    if text[0] == text[1]:
        return text[::2] == text[1::2] or text[::3] == text[1::3] == text[2::3]
    return text in (text + text)[1:-1]
