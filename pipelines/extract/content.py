from dataclasses import dataclass
from typing import Literal

Status = Literal[
    "ok", "truncated", "empty", "encrypted", "too_large", "unsupported", "restricted", "disabled", "failed"
]

SET_BY_SETTINGS: tuple[Status, ...] = ("truncated", "too_large", "disabled")
"""The outcomes that other settings might improve."""


@dataclass(frozen=True)
class Content:
    """What a file's bytes say, or why they say nothing. None of it depends on the file's name."""

    status: Status
    reason: str
    mime_type: str | None = None
    title: str | None = None
    author: str | None = None
    body: str | None = None
