"""Turns bytes into text, and guesses a text's language. Libraries do all the detection."""

import threading
from typing import NamedTuple

import chardet
from w3lib.encoding import html_body_declared_encoding, html_to_unicode

from pipelines.extract.text.cleaning import one_line

LANGUAGE_SAMPLE = range(200, 1000)

_chardet_lock = threading.Lock()  # Without it, each of the first threads loads 25 MB of models for itself.


class Decoded(NamedTuple):
    """A text, and the character set in which it was read."""

    text: str
    charset: str
    is_declared: bool = False

    @property
    def is_guess(self) -> bool:
        """Whether the set could be wrong. Only ASCII and Unicode can be known by their structure."""
        return not (self.is_declared or self.charset.lower().startswith(("ascii", "utf")))


def decode(data: bytes) -> Decoded | None:
    """Decode bytes in the character set that they seem to have. None if they are not text."""
    with _chardet_lock:
        charset = chardet.detect(data, max_bytes=len(data) + 1)["encoding"]
    return Decoded(data.decode(charset, "replace"), charset) if charset else None


def decode_page(data: bytes) -> Decoded:
    """Decode a web page as a browser does, which is in the character set that it declares."""
    charset, text = html_to_unicode(None, data)
    return Decoded(text, charset, is_declared=text.isascii() or html_body_declared_encoding(data) is not None)


def language_of(text: str) -> str | None:
    """Guess a text's two-letter language code. None unless both halves of its beginning give the same."""
    sample = _sample(text)
    if sum(map(str.isalpha, sample)) < LANGUAGE_SAMPLE.start:
        return None
    middle = len(sample) // 2
    first, second = map(likeliest_language, (sample[:middle], sample[middle:]))
    return first if first and first == second and len(first) == 2 else None


def likeliest_language(text: str) -> str | None:
    """The best guess at a text's language, however short the text is."""
    with _chardet_lock:
        return chardet.detect(_sample(text).encode())["language"]


def _sample(text: str) -> str:
    return one_line(text[: 2 * LANGUAGE_SAMPLE.stop])[: LANGUAGE_SAMPLE.stop]
