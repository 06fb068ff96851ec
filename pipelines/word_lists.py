"""Looks words up in the lists that come with pyspellchecker.

Each list is JSON with a word to a line, in order. It is searched as it is, since parsing one takes up to a second and
twenty times the memory.
"""

import gzip
from bisect import bisect_left
from functools import cache, partial
from importlib.resources import files


def is_listed(word: str, language: str) -> bool:
    """Whether a word in lower case is in the list of a language. False if the language has no list."""
    lines, wanted = _lines(language), word.encode()
    word_at = partial(_word_at, lines)
    # The search leaves out the first line and the last, which hold the braces.
    positions = range(lines.find(b"\n") + 1, lines.rfind(b"\n"))
    found = bisect_left(positions, wanted, key=word_at)
    return found < len(positions) and word_at(positions[found]) == wanted


def _word_at(lines: bytes, position: int) -> bytes:
    start = lines.rfind(b"\n", 0, position) + len(b'\n"')
    return lines[start : lines.index(b'"', start)]


@cache
def _lines(language: str) -> bytes:
    path = files("spellchecker") / "resources" / f"{language}.json.gz"
    return gzip.decompress(path.read_bytes()) if path.is_file() else b""
