"""Rejoins the words that are hyphenated at the end of a line.

Such a hyphen either breaks a word (reim-bursement) or belongs to it (third-party). The evidence is, in this order: how
the same text spells the word elsewhere, its letter case, and a word list. Where that leaves doubt the hyphen stays,
since a search then finds the whole word and also its parts.
"""

import re
import threading
from array import array
from bisect import bisect_left
from functools import cache, cached_property
from itertools import pairwise

from spellchecker import SpellChecker

from pipelines.extract.decoding import likeliest_language

# OCR programs write the sign for "not" in place of a hyphen that they take for a break.
LINE_END_HYPHEN = re.compile(r"([-\u2010\xad\xac](?<=[^\W\d_].)[ \t]*[\r\n]\s*+)(?=[^\W\d_])")
LETTERS = re.compile(r"[^\W\d_]+")
WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
MAX_WORD_LENGTH = 60
MIN_TELLING_LENGTH = 4  # A word list has nearly every shorter syllable as a word or an abbreviation.
ENGLISH = "en"

_loading = threading.Lock()


def rejoined(text: str) -> str:
    """The text with each such word on one line."""
    parts = LINE_END_HYPHEN.split(text)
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
        self._text = " ".join(pieces)
        # A piece begins and ends with half a word, which is no evidence.
        tokens = {token for piece in pieces for token in piece.lower().split()[1:-1]}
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
        is_compound = self._is_word(second) and (len(second) >= MIN_TELLING_LENGTH or self._is_word(first))
        return in_doubt if is_compound or in_doubt == gap or (second in self._words and len(second) > 2) else ""

    def _is_word(self, word: str) -> bool:
        return word in self._words or self._is_listed(word)

    def _is_listed(self, word: str) -> bool:
        return any(word in words for words in self._word_lists)

    @cached_property
    def _word_lists(self) -> list["_WordList"]:
        """The lists of the text's language, if there is one, and of English, which every language borrows from."""
        middle = self._text[len(self._text) // 3 :]  # A text often begins with names and addresses.
        languages = {ENGLISH, likeliest_language(middle)}.intersection(SpellChecker.languages())
        with _loading:
            return [_word_list(language) for language in languages]


class _WordList:
    """The words of a language. Only their hashes are kept, which take a tenth of the memory."""

    def __init__(self, language: str) -> None:
        self._hashes = array("q", sorted(map(hash, SpellChecker(language).word_frequency.keys())))

    def __contains__(self, word: str) -> bool:
        position = bisect_left(self._hashes, wanted := hash(word))
        return wanted in self._hashes[position : position + 1]


_word_list = cache(_WordList)
