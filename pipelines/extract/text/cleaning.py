"""Makes extracted text safe to store and to show."""

import re
import unicodedata

# This matches control characters other than tabs and line ends, and lone surrogates, which UTF-8 cannot hold.
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
SOFT_HYPHEN, BYTE_ORDER_MARK = "\xad", "\ufeff"  # They would split the words that they stand in.
BLANKS = re.compile(r"\s{2,}")


def printable(text: str) -> str:
    """The text in composed Unicode form, without control characters or invisible marks."""
    visible = UNPRINTABLE.sub(" ", text).replace(SOFT_HYPHEN, "").replace(BYTE_ORDER_MARK, "")
    return unicodedata.normalize("NFC", visible).strip()


def one_line(text: str) -> str:
    """The printable text on one line, with single spaces."""
    return " ".join(printable(text).replace("\ufffd", "").split())


def squeezed(text: str) -> str:
    """Replace each run of white space with one line end or one space."""
    return BLANKS.sub(lambda run: "\n" if "\n" in run[0] else " ", text)


def squeezed_if_over(text: str, size: int) -> str:
    """Squeeze the text if it has more than `size` bytes, so that white space never pushes words past a limit."""
    return squeezed(text) if len(text) > size or len(text.encode()) > size else text


def cut(text: str, size: int) -> str:
    """The longest beginning that fits `size` bytes of UTF-8."""
    return text[:size].encode()[:size].decode(errors="ignore")
