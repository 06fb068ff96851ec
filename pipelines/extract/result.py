"""What the steps have found in a file so far, before it becomes `Content`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple, Self

from pipelines.extract.content import Status
from pipelines.extract.text.text_layer import PageFaults
from pipelines.parsers import Properties, Unreadable

Record = dict[str, Any]
"""Tika's metadata and text for a file, or for one document embedded in it."""


class Problem(NamedTuple):
    """The status and reason of a file whose text is missing or incomplete."""

    status: Status
    reason: str

    @classmethod
    def from_error(cls, error: Unreadable) -> Self:
        return cls(error.status, error.reason)


@dataclass
class Member:
    """An attachment, or a file in an archive."""

    text: str
    records: list[Record]
    """Tika's record of the member, followed by those of everything inside it."""
    truncation_reason: str | None
    """Why some of its text is missing."""


@dataclass
class ParseResult:
    """The text, members and properties of a file that is being read. Each step adds to it."""

    mime_type: str
    text: str = ""
    members: list[Member] = field(default_factory=list)
    properties: Properties = field(default_factory=dict)
    headings: list[str] = field(default_factory=list)
    lead: str | None = None
    problem: Problem | None = None
    """Why the text is missing or incomplete."""
    note: str = ""
    """A remark that is added to the reason when there is no problem, such as why OCR did not run."""
    password: str | None = None
    """The password that opened the file."""
    page_faults: PageFaults = field(default_factory=PageFaults)
    lacks_ocr: bool = False
    """Whether it is a scan, or has one in it, that was not read because OCR is off or not installed."""
    has_locked_members: bool = False

    def whole_text(self) -> str:
        """The file's own text, followed by that of its members."""
        return "\n".join([self.text, *(member.text for member in self.members)])

    def has_text(self) -> bool:
        return any(text and not text.isspace() for text in (self.text, *(member.text for member in self.members)))

    def has_problem(self, *statuses: Status) -> bool:
        """Whether it has a problem with one of these statuses."""
        return self.problem is not None and self.problem.status in statuses

    def mark_truncated(self, reason: str) -> None:
        """Record that some text is missing, unless a problem is recorded already."""
        self.problem = self.problem or Problem("truncated", reason)


ReadFile = Callable[[IO[bytes]], ParseResult]
"""Runs every step on another file, such as a member or what a converter unpacked."""
