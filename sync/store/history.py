"""The stored reports of a source's latest jobs."""

from datetime import UTC, datetime, timedelta

from pydantic import BaseModel, Field, field_validator

from pipelines.index.schema.state_keys import SourceRecord
from pipelines.index.store.state import State
from sync.report import Report

MAX_JOBS = 20
MAX_CLOCK_SKEW = timedelta(seconds=30)


class History(BaseModel):
    jobs: list[Report] = Field(default_factory=list)
    """Newest first."""
    last_completed_at: datetime | None = None
    last_full_at: datetime | None = None

    @field_validator("last_completed_at", "last_full_at")
    @classmethod
    def _unless_in_the_future(cls, moment: datetime | None) -> datetime | None:
        """A time in the future comes from a wrong clock, and does not tell when the job ran."""
        return None if moment is None or _is_in_the_future(moment) else min(moment, datetime.now(UTC))

    def age(self) -> float | None:
        """Return the seconds since the last completed job began, if that is known."""
        return (datetime.now(UTC) - self.last_completed_at).total_seconds() if self.last_completed_at else None

    def clock_was_ahead(self) -> bool:
        """Whether the last job that ran to its end, or any job since, is dated in the future."""
        for job in self.jobs:
            if _is_in_the_future(job.started_at):
                return True
            if job.completed or job.hold:
                break
        return False


def history(state: State, source: str) -> History:
    return state.get(SourceRecord.HISTORY.key(source), History).value or History()


def add_to_history(state: State, report: Report) -> None:
    def with_report(stored: History | None) -> History:
        past = stored or History()
        past.jobs = [report, *past.jobs][:MAX_JOBS]
        if report.completed:
            # A long fill can end after jobs that began later.
            past.last_completed_at = max(report.started_at, past.last_completed_at or report.started_at)
            past.last_full_at = report.started_at if report.kind == "full" else past.last_full_at
        return past

    state.update(SourceRecord.HISTORY.key(report.source), History, with_report)


def _is_in_the_future(moment: datetime) -> bool:
    return moment > datetime.now(UTC) + MAX_CLOCK_SKEW
