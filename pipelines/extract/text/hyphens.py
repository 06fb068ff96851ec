"""Rejoins the words that are hyphenated at the end of a line.

Such a hyphen either breaks a word (reim-bursement) or belongs to it (third-party). The evidence is, in this order: how
the same text spells the word elsewhere, its letter case, and a word list. Where that leaves doubt the hyphen stays,
since a search then finds the whole word and also its parts.
"""

import re
from functools import cached_property
from itertools import pairwise

from pipelines.extract.text.decoding import likeliest_language
from pipelines.word_lists import is_listed

# OCR programs write the sign for "not" in place of a hyphen that they take for a break.
LINE_END_HYPHEN = re.compile(r"([-\u2010\xad\xac](?<=[^\W\d_].)[ \t]*[\r\n]\s*+)(?=[^\W\d_])")
LETTERS = re.compile(r"[^\W\d_]+")
WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
MAX_WORD_LENGTH = 60
MAX_EVIDENCE_LENGTH = 200_000  # The rest of a book adds few words to those of its first hundred pages.
MAX_BREAKS = 50_000  # This is more than any book has, and bounds the time that a file of nothing else takes.
MIN_TELLING_LENGTH = 4  # A word list has nearly every shorter syllable as a word or an abbreviation.
ENGLISH = "en"


def rejoined(text: str) -> str:
    """The text with each such word on one line."""
    parts = LINE_END_HYPHEN.split(text, MAX_BREAKS)
    if len(parts) == 1:
        return text
    pieces, gaps = parts[::2], parts[1::2]
    evidence = _Evidence(pieces)
    parts[1::2] = (
        evidence.joint(_first_word(before[: -MAX_WORD_LENGTH - 1 : -1])[::-1], gap, _first_word(after))
        for (before, after), gap in zip(pairwise(pieces), gaps, strict=True)
    )
    return "".join(parts)


def _first_word(text: str) -> str:
    return word[0] if (word := LETTERS.match(text)) else ""


class _Evidence:
    """What is known of the words of one text."""

    def __init__(self, pieces: list[str]) -> None:
        self._pieces = pieces
        tokens: set[str] = set()
        remaining = MAX_EVIDENCE_LENGTH
        for piece in pieces:
            tokens.update(piece[:remaining].lower().split()[1:-1])  # A piece begins and ends with half a word.
            if (remaining := remaining - len(piece)) <= 0:
                break
        words = set(WORD.findall(" ".join(tokens)))
        self._pairs = {pair for word in words if "-" in word for pair in pairwise(word.split("-"))}
        self._words = words.union(*self._pairs)

    def joint(self, left: str, gap: str, right: str) -> str:
        """What to put between two halves in place of `gap`, which is their hyphen and the white space after it."""
        first, second = left.lower(), right.lower()
        if first + second in self._words:
            return ""
        if (first, second) in self._pairs:
            return "-"
        # A page's header or another column may have come between the halves.
        in_doubt = "-" if max(gap.count("\n"), gap.count("\r")) == 1 else gap
        if not (left + right).isupper() and (not right.islower() or (left.isupper() and len(left) > 1)):
            return in_doubt
        if self._is_listed(first + second):
            return ""
        return in_doubt if in_doubt == gap or self._may_be_a_compound(first, second) else ""

    def _may_be_a_compound(self, first: str, second: str) -> bool:
        """Whether the second half is a word of its own, and is not so short that it could be one by chance."""
        is_long = len(second) >= (MIN_TELLING_LENGTH - 1 if second in self._words else MIN_TELLING_LENGTH)
        return self._is_word(second) and (is_long or self._is_word(first))

    def _is_word(self, word: str) -> bool:
        return word in self._words or self._is_listed(word)

    def _is_listed(self, word: str) -> bool:
        """Whether a word is one of English, which every language borrows from, or of the text's own language."""
        return is_listed(word, ENGLISH) or is_listed(word, self._language)

    @cached_property
    def _language(self) -> str:
        text = " ".join(self._pieces)
        return likeliest_language(text[len(text) // 3 :]) or ENGLISH  # A text often begins with names and addresses.
