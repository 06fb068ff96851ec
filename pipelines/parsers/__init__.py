"""The parsers that open untrusted files outside Tika. They run in `sandbox`, so they import nothing else of ours."""

from typing import Literal

Properties = dict[str, list[str]]
UnreadableStatus = Literal["failed", "too_large", "unsupported"]


class Unreadable(Exception):
    """Raised when a parser can get nothing from a file. Its reason is a sentence that users see."""

    def __init__(self, reason: str, status: UnreadableStatus = "failed") -> None:
        super().__init__(reason, status)
        self.reason, self.status = reason, status


class OutOfTime(Unreadable):
    """Raised when a parser or a converter takes longer than `timeout`."""
