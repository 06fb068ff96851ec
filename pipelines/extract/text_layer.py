"""Judges the text that a PDF's pages gave: whether it may be only a stamp, is garbage, or is printed twice."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

MAX_BARE_CHARACTERS = 50  # A page with fewer has at most a heading or a page number.
MAX_STAMP_CHARACTERS = 600  # A page with fewer may be a scan that was stamped, as signing services and courts do.

# A font without a valid map to Unicode gives private-use characters, control characters or U+FFFD.
NO_TEXT = "\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff"
NO_TEXT_RUN = re.compile(f"[{NO_TEXT}]{{2,}}")
# No language has accents on most of its letters, but Cyrillic or Greek does when it is mapped as Latin-1.
SUSPECT_RUN = re.compile(f"[{NO_TEXT}\xc0-\xff]{{2,}}")
ASCII_WORD = re.compile(r"(?<!\S)(?=[A-Za-z]*[aeiouy])[A-Za-z][a-z]+\b")
MIN_GARBAGE_SHARE = 0.3
MIN_GARBAGE_ALPHABET = (
    8  # Bullets and the parts of large brackets are private-use characters too, but few distinct ones.
)
MIN_UNMAPPED_SHARE = 0.5
MIN_WORD_SHARE = 0.2

DOUBLED_LETTERS = re.compile(r"(\w)\1+(?!\1)(\w)\2+(?!\2)(\w)\3")
MIN_REPEATED_LENGTH = 4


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


def is_overprinted(text: str) -> bool:
    """Whether letters, words or lines seem to be printed twice over, which is how some programs make them bold."""
    words = set(text.split())
    if any(doubled[0].isalpha() for doubled in DOUBLED_LETTERS.finditer(" ".join(words))):
        return True
    return any(map(_is_repetition, words)) or any(_is_repetition(line.strip()) for line in text.splitlines())


def _is_repetition(text: str) -> bool:
    """Whether a text is a word or more that is repeated with nothing between, as in `TotalTotal`."""
    period = (text + text).find(text, 1)
    return MIN_REPEATED_LENGTH <= period < len(text) and any(map(str.isalpha, text))
