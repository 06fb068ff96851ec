"""Text that is written as text. Tika judges it by its first few kilobytes, and takes many encodings for binary."""

import re
import threading

import chardet

from pipelines.extract.text import cut, one_line

COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*[mK]")  # In a saved log it would stick to the next word.
# A short text fits one of these by chance more often than it is written in one.
RARE = ("cp720", "cp856", "cp860", "cp861", "cp862", "cp863", "cp864", "cp869", "cp1006", "hp-roman8", "ptcp154")
WIDEST_CHARACTER = 4
TITLE_BYTES = 70
LANGUAGE_SAMPLE = range(200, 1000)

_detecting = threading.Lock()  # Or each thread that comes early loads 25 MB of models for itself.


def decode(data: bytes, *, only_as_utf8: bool = False) -> str | None:
    """None if it is not text."""
    unpadded = data.rstrip(b"\0\x1a")  # DOS programs fill the last block. In UTF-16 a zero is half a character.
    is_padded = 0 < len(unpadded) < len(data) - 1 and b"\0" not in unpadded
    data = COLOUR_CODE.sub(b"", unpadded if is_padded else data)
    with _detecting:
        encoding = chardet.detect(data, max_bytes=len(data) + 1, exclude_encodings=RARE)["encoding"]
    if not encoding or (only_as_utf8 and encoding not in ("ascii", "utf-8")):
        return None
    return data.decode(encoding, "replace")


def first_line(text: str) -> str | None:
    """Not a rule of dashes, or a lone bracket."""
    line = re.search(r"[^\r\n]{0,70}?[^\W_][^\r\n]{0,1000}", text[:10_000])
    title = cut(one_line(line[0]), TITLE_BYTES).rstrip() if line else ""
    return title if len(title) > 1 else None


def language_of(text: str) -> str | None:
    """A guess, given only if both halves of the beginning agree."""
    sample = one_line(text[: 2 * LANGUAGE_SAMPLE.stop])[: LANGUAGE_SAMPLE.stop]
    if sum(map(str.isalpha, sample)) < LANGUAGE_SAMPLE.start:
        return None
    middle = len(sample) // 2
    with _detecting:
        first, second = (chardet.detect(half.encode())["language"] for half in (sample[:middle], sample[middle:]))
    return first if first and first == second and len(first) == 2 else None
