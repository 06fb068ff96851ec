"""The locator of a local file, which records enough to tell later whether the file or its readers have changed."""

import hashlib
import os
from functools import lru_cache
from typing import NamedTuple, Self

from connectors import Access


class Locator(NamedTuple):
    """A file's id, with its `state_of` and the `digest_of` its readers when it was listed."""

    id: str
    state: str
    readers: str

    @classmethod
    def parse(cls, text: str) -> Self:
        item_id, _, listed = text.partition("?")  # An id is percent-encoded, so it has no such sign.
        state, _, readers = listed.partition("?")
        return cls(item_id, state, readers)

    def __str__(self) -> str:
        return "?".join(self)

    @property
    def inode(self) -> str:
        return self.state.partition(":")[0]


def state_of(info: os.stat_result) -> str:
    """Return a text that changes with any write to a file, and when another file takes its name."""
    return f"{info.st_ino}:{info.st_ctime_ns}"


@lru_cache(maxsize=4096)
def digest_of(access: Access | None) -> str:
    """Return a short hash of a file's readers, which is empty if they are unknown."""
    return hashlib.sha256(access.model_dump_json().encode()).hexdigest()[:16] if access else ""
