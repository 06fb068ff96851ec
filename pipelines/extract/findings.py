from dataclasses import dataclass, field
from typing import NamedTuple

from pipelines.extract.content import Status
from pipelines.extract.tika_server import Part
from pipelines.parsers import Properties

SPARSE = 50  # Characters. A scanned page may have a stamp or a page number as text.


class Trouble(NamedTuple):
    status: Status
    reason: str


@dataclass
class Member:
    """An attachment, or a file in an archive."""

    text: str
    parts: list[Part]
    """Tika's records of it and of all within it, its own first."""
    shortfall: str | None
    """Why some of its text is missing."""


@dataclass
class Findings:
    """What is known of a file while it is being read."""

    mime_type: str
    text: str = ""
    members: list[Member] = field(default_factory=list)
    properties: Properties = field(default_factory=dict)
    headings: list[str] = field(default_factory=list)
    lead: str | None = None
    trouble: Trouble | None = None
    """Why the text is missing or incomplete."""
    note: str = ""
    """What else its owner may wonder about."""
    password: str | None = None
    sparse_pages: list[int] = field(default_factory=list)
    has_locked_members: bool = False

    def whole_text(self) -> str:
        return "\n".join([self.text, *(member.text for member in self.members)])

    def has_text(self) -> bool:
        return any(text and not text.isspace() for text in (self.text, *(member.text for member in self.members)))

    def is_troubled_by(self, *statuses: Status) -> bool:
        return self.trouble is not None and self.trouble.status in statuses

    def fall_short(self, reason: str) -> None:
        self.trouble = self.trouble or Trouble("truncated", reason)
