"""Knows the links that do something rather than show something, and those to a wiki's old versions."""

import re

SIGNS_OUT = re.compile(r"(?<![a-z])(do|user)?(log|sign)[-_]?(out|off)(?![a-z])", re.IGNORECASE)
VERB = r"(delete|remove|destroy|trash)"
# As the whole last part of a path, as the beginning of one that has a query, or in a query.
CHANGES = re.compile(rf"/{VERB}/?$|/{VERB}[^/?]*/?\?|[?&=]{VERB}", re.IGNORECASE)
WIKI_HISTORY = re.compile(r"[?&]((oldid|diff|pageVersion)=|rev=\d{10}\b|(action|do)=(edit|history|revisions|diff)\b)")


def reason_to_avoid(url: str, *, is_signed_in: bool) -> str | None:
    """Many sites act on a mere GET from someone who is signed in."""
    target = url[url.index("/", len("https://")) :]
    if is_signed_in and (SIGNS_OUT.search(target) or CHANGES.search(target)):
        return "It looks like a link that signs out or deletes. To index it anyway, put it into a sitemap."
    if WIKI_HISTORY.search(target):
        return "It looks like a wiki's editor, history or old version. To index it anyway, put it into a sitemap."
    return None
