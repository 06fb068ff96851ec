"""Makes extracted text safe to store and to show."""

import re
import unicodedata

# Control characters other than tabs and line ends, and halves of surrogate pairs, which UTF-8 cannot hold.
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
# Soft hyphens and byte order marks, which would split the words they stand in.
INVISIBLE = re.compile("[\xad\ufeff]")


def printable(text: str) -> str:
    return unicodedata.normalize("NFC", INVISIBLE.sub("", UNPRINTABLE.sub(" ", text))).strip()


def one_line(text: str) -> str:
    return " ".join(printable(text).replace("\ufffd", "").split())


def cut(text: str, size: int) -> str:
    """The longest beginning that fits `size` bytes of UTF-8."""
    return text[:size].encode()[:size].decode(errors="ignore")
