"""The report of what one job did."""

from collections import Counter
from datetime import UTC, datetime
from typing import Literal, get_args

from pydantic import BaseModel, Field

MAX_PATHS = 20
NO_FILES = (
    "This source has no files. Check its settings, its `include` and `exclude`, and what is shared with its account."
)

Action = Literal["added", "changed", "moved", "updated", "deleted", "held"]
"""What a job does to a file. `changed` is about its content, and `updated` about anything but content and path."""


def how_to_approve(source: str) -> str:
    """Tell the operator how to let a source's held deletions go ahead."""
    return f"To approve, run `docferry sync {source} --allow-deletes`."


class Tally(BaseModel):
    """The number and total size of some files, and the paths of the first few."""

    files: int = 0
    bytes: int = 0
    paths: list[str] = []

    def add(self, path: str, size: int | None) -> None:
        self.files += 1
        self.bytes += size or 0
        if self.files <= MAX_PATHS:
            self.paths.append(path)

    def examples(self) -> str:
        return ", ".join(self.paths[:3]) + (" and more" if self.files > 3 else "")


class Hold(Tally):
    """All the deletions that wait for approval, whether this job or an earlier one held them."""

    source: str
    reason: str
    can_be_allowed: bool
    """False while a part that the settings name is missing. It must come back, or be taken out of the settings."""

    def message(self, verb: str | None = None) -> str:
        if not self.files:
            return self.reason
        deletions, are = ("deletions", "are") if self.files > 1 else ("deletion", "is")
        held = (
            f"{self.files:,} {deletions} {verb or are} held for approval. Meanwhile only operators find: "
            f"{self.examples()}."
        )
        remedy = f" {how_to_approve(self.source)}"
        return f"{self.reason} {held}{remedy if self.can_be_allowed else ''}"


class Report(BaseModel):
    """`docferry sync --json` prints these fields, and the history stores them."""

    source: str
    kind: Literal["full", "incremental"] = "incremental"
    started_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0
    completed: bool = False
    error: str | None = None
    hold: Hold | None = None
    warnings: list[str] = Field(default_factory=list)
    """The connector's notices for the operator."""
    files: dict[Action, int] = Field(default_factory=lambda: dict.fromkeys(get_args(Action), 0))
    """How many files each action applied to."""
    read: Counter[str] = Field(default_factory=Counter)
    """How many files the fill read, by their new status."""
    downloaded: int = 0
    paused: str | None = None
    """Why the fill has left files unread, if downloads are paused or it is a quiet hour."""
    embedded: Counter[str] = Field(default_factory=Counter)
    """How many files the embedding stage finished, by their new status. Those that needed no model are `reused`."""
