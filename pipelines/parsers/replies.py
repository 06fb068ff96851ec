"""The format in which a parser's process answers. It carries only data, since a file may have taken that process over.

A reply is a header, with its kind and size, and then bytes or JSON.
"""

import json
import re
import struct
from collections.abc import Callable
from enum import IntEnum
from itertools import islice

HEADER = struct.Struct(">BQ")
MAX_SIZE = 250_000_000  # This leaves room for the largest `max_text_size`, in any script.
MAX_TOKENS = 2_000_000  # Once parsed, many small values take far more memory than their JSON does.
MAX_DIGITS = 20
TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[{,]')


class Kind(IntEnum):
    """What a reply holds: a parser's result, or the way in which it failed."""

    RESULT = 1
    BYTES = 2
    """A result that is not JSON, such as a picture."""
    UNREADABLE = 3
    OUT_OF_TIME = 4
    DISK_FULL = 5


def encode(kind: Kind, value: object) -> bytes:
    """Encode a reply. Raises `ValueError` if it is too large."""
    if isinstance(value, bytes):
        kind, body = Kind.BYTES, value
    else:
        # A damaged file's text can hold half of a surrogate pair.
        body = json.dumps(value, ensure_ascii=False).encode(errors="surrogatepass")
        _check_tokens(body)
    _check_size(len(body))
    return HEADER.pack(kind, len(body)) + body


def decode(read: Callable[[int], bytes]) -> tuple[Kind, object]:
    """Read one reply. Raises `ValueError` if it is malformed or too large.

    `read` must return exactly as many bytes as it is asked for.
    """
    number, size = HEADER.unpack(read(HEADER.size))
    kind = Kind(number)
    _check_size(size)
    body = read(size)
    if kind is Kind.BYTES:
        return Kind.RESULT, body
    _check_tokens(body)
    try:
        return kind, json.loads(body.decode(errors="surrogatepass"), parse_int=_integer)
    except RecursionError:
        raise ValueError("The reply is nested too deeply.") from None


def _check_size(size: int) -> None:
    if size > MAX_SIZE:
        raise ValueError("The reply has too many bytes.")


def _check_tokens(body: bytes) -> None:
    if len(body) > MAX_TOKENS and any(islice(TOKEN.finditer(body), MAX_TOKENS, None)):
        raise ValueError("The reply has too many values.")


def _integer(digits: str) -> int:
    if len(digits) > MAX_DIGITS:  # Python raises where it is asked to print a very long one.
        raise ValueError("The reply has too long a number.")
    return int(digits)
