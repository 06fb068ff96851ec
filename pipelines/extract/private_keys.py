"""Keeps private keys out of the index. It goes by content, since names like `server.key` and `deck.key` say nothing."""

import re
from dataclasses import replace
from itertools import filterfalse

from pipelines.extract.content import Content

MIME_TYPES = ("application/x-x509-key", "application/x-pkcs12")
MARKERS = ("PRIVATE KEY", "PuTTY-User-Key-File", "AGE-SECRET-KEY")
"""Every key's text has one of these."""
MAX_LABELS = 200  # A short key may have this many characters of comments around it, and still count as only a key.

_DASHES = r"-{4,5}"
_UP_TO_DASHES = r"(?:[^-]|-(?!---))"
_END = rf"{_UP_TO_DASHES}*+{_DASHES} ?END [A-Z0-9 ]{{1,40}}{_DASHES}"
# A manual that shows only a key's first line has no run of base64 after it. A key that was cut short has no end.
_PEM = (
    rf"{_DASHES} ?BEGIN [A-Z0-9 ]{{0,30}}PRIVATE KEY[A-Z ]{{0,6}}{_DASHES}{_UP_TO_DASHES}{{0,300}}?[A-Za-z0-9+/]{{40}}"
    rf"(?:{_END}|(?:\s*+[A-Za-z0-9+/=]{{16,}}+)*+)"
)
_PUTTY = r"PuTTY-User-Key-File-\d:(?:(?!PuTTY-).){100,10000}?Private-MAC: [0-9a-f]+"
_AGE = r"AGE-SECRET-KEY-1[0-9A-Z]{58}"
KEY = re.compile(f"{_PEM}|{_PUTTY}|{_AGE}", re.DOTALL)
CERTIFICATE = re.compile(rf"{_DASHES}BEGIN [A-Z0-9 ]{{1,40}}{_DASHES}{_END}")

IS_A_KEY = Content(
    "excluded",
    "It is a private key, which is left out by default. To index it, add !PATH to `exclude`, with its path.",
)
WAS_CUT_OUT = "A private key in it was left out."


def without_keys(content: Content) -> Content:
    """Remove private keys from content.

    A file that is mostly a key becomes `excluded`. From any other, such as a runbook or a backup, the keys are cut out.
    """
    if content.mime_type in MIME_TYPES:
        return IS_A_KEY
    body = content.body or ""
    texts = (body, *content.headings, *(value for values in content.properties.values() for value in values))
    if not any(_has_marker(text) and KEY.search(text) for text in texts):
        return content
    rest = KEY.sub(" ", body)
    if rest != body and len(CERTIFICATE.sub("", rest).strip()) <= max(len(body) - len(rest), MAX_LABELS):
        return IS_A_KEY
    # A heading or a property may have been cut in mid-key, so it goes whole. A thumbnail may show the key.
    return replace(
        content,
        reason=f"{content.reason} {WAS_CUT_OUT}",
        body=rest or None,
        thumbnail=None,
        lead=None if _has_marker(content.lead or "") else content.lead,
        headings=list(filterfalse(_has_marker, content.headings)),
        properties={name: list(filterfalse(_has_marker, values)) for name, values in content.properties.items()},
    )


def _has_marker(text: str) -> bool:
    return any(marker in text for marker in MARKERS)
