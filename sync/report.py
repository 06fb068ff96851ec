"""What each job did."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

from pydantic import BaseModel, Field, field_validator

from pipelines.index.store.state import Conflict, State
from sync.reconcile.plan import Action, Tally

MAX_JOBS = 20
MAX_CLOCK_SKEW = timedelta(seconds=30)


class Hold(Tally):
    """All the deletions that wait, this job's and earlier ones'."""

    source: str
    reason: str
    can_be_allowed: bool
    """Not while a part of the source is lost: it must come back, or leave the settings."""

    def message(self, verb: str | None = None) -> str:
        if not self.files:
            return self.reason
        held = (
            f"{self.files:,} deletion{'s' if self.files > 1 else ''} {verb or ('are' if self.files > 1 else 'is')} held"
        )
        remedy = (
            f" If they should go, run `docferry sync {self.source} --allow-deletes`." if self.can_be_allowed else ""
        )
        return f"{self.reason} {held}, and hidden from all but operators: {self.examples()}.{remedy}"


class Report(BaseModel):
    source: str
    kind: Literal["full", "incremental"] = "incremental"
    started_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0
    completed: bool = False
    error: str | None = None
    hold: Hold | None = None
    warnings: list[str] = Field(default_factory=list)
    """What the source had to tell the operator."""
    files: dict[Action, int] = Field(default_factory=lambda: dict.fromkeys(get_args(Action), 0))
    """How the files in the index changed."""
    read: Counter[str] = Field(default_factory=Counter)
    """The files whose text was due, by their new status."""
    downloaded: int = 0


class History(BaseModel):
    jobs: list[Report] = Field(default_factory=list)
    """Newest first."""
    last_completed_at: datetime | None = None
    last_full_at: datetime | None = None

    @field_validator("last_completed_at", "last_full_at")
    @classmethod
    def _unless_in_the_future(cls, moment: datetime | None) -> datetime | None:
        """Such a time comes from a wrong clock, and does not tell when the job ran."""
        return None if moment is None or _is_in_the_future(moment) else min(moment, datetime.now(UTC))

    def age(self) -> float | None:
        """Seconds since the last job that completed began, if that is known."""
        return (datetime.now(UTC) - self.last_completed_at).total_seconds() if self.last_completed_at else None

    def clock_was_ahead(self) -> bool:
        """Whether the last job that ran to its end, or any since, began at a time that is still to come."""
        for job in self.jobs:
            if _is_in_the_future(job.started_at):
                return True
            if job.completed or job.hold:
                break
        return False


def _is_in_the_future(moment: datetime) -> bool:
    return moment > datetime.now(UTC) + MAX_CLOCK_SKEW


def history(state: State, source: str) -> History:
    return History.model_validate(state.get(f"history:{source}").value or {})


def record(state: State, report: Report) -> None:
    while True:
        stored = state.get(f"history:{report.source}")
        past = History.model_validate(stored.value or {})
        past.jobs = [report, *past.jobs][:MAX_JOBS]
        if report.completed:
            # A long fill can end after jobs that began later.
            past.last_completed_at = max(report.started_at, past.last_completed_at or report.started_at)
            past.last_full_at = report.started_at if report.kind == "full" else past.last_full_at
        try:
            state.replace(stored, past.model_dump(mode="json"))
        except Conflict:
            continue
        return
