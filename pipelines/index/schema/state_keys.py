"""The keys of all records in the state index."""

import hashlib
from enum import StrEnum
from typing import Literal, get_args

LeaseName = Literal["reconcile", "fill", "embed", "rebuild", "schedule"]
ALL_SOURCES = "*"
"""Stands for the source in the key of the `schedule` lease, which covers a whole configuration."""
TOKENS_PREFIX = "tokens:"
SUSPENSIONS_KEY = "suspensions"


class SourceRecord(StrEnum):
    """The kinds of record of which each source has one."""

    CURSOR = "cursor"
    HISTORY = "history"
    RULES = "rules"
    OUTAGE = "outage"
    DELETIONS = "deletions"
    EMBEDDING = "embedding"
    TAKEDOWNS = "takedowns"
    CONTROLS = "controls"

    def key(self, source: str) -> str:
        return f"{self}:{source}"


def lease_key(source: str, name: LeaseName) -> str:
    return f"{name}-lease:{source}"


def source_keys(source: str) -> list[str]:
    """Return the keys of all of a source's records, apart from those under `person_prefix`."""
    return [*(kind.key(source) for kind in SourceRecord), *(lease_key(source, name) for name in get_args(LeaseName))]


def person_prefix(source: str) -> str:
    return f"person:{source}:"


def person_key(source: str, email: str) -> str:
    """Return the key of what a source's directory last said about this person."""
    return person_prefix(source) + _digest(email)


def sessions_key(email: str | None) -> str:
    """Return the key of a person's open sessions, or of the operator's if there is no address."""
    return f"sessions:{_digest(email) if email else 'operator'}"


def tokens_key(owner: str) -> str:
    """Return the key of the tokens of the person whose `token_owner` this is."""
    return TOKENS_PREFIX + owner


def token_owner(email: str) -> str:
    """Return the part of a token that tells whose record it is in."""
    return _digest(email)[:16]


def _digest(email: str) -> str:
    return hashlib.sha256(email.encode()).hexdigest()
