"""Decides whether a source's files may be downloaded just now, and asks a running service for a job."""

from collections.abc import Sequence
from datetime import UTC, datetime

from pydantic import BaseModel

from pipelines.index.schema.state_keys import SourceRecord
from pipelines.index.store.state import State
from sync.schedule import ScheduleSettings


class Controls(BaseModel, frozen=True):
    """What operators have asked of one source."""

    paused_by: str | None = None
    job_requested_at: datetime | None = None

    def reason_to_wait(self, source: str, schedule: ScheduleSettings) -> str | None:
        """Say why nothing may be downloaded just now, if that is so."""
        if self.paused_by:
            return f"{self.paused_by} has paused its downloads. `docferry resume {source}` starts them again."
        if hours := schedule.quiet_hours_at(datetime.now(UTC)):
            return f"Its downloads wait for the end of the quiet hours {hours} ({schedule.timezone})."
        return None


def controls_of(state: State, sources: Sequence[str]) -> dict[str, Controls]:
    values = state.values(list(map(SourceRecord.CONTROLS.key, sources)), Controls)
    return {source: value or Controls() for source, value in zip(sources, values, strict=True)}


def reason_to_wait(state: State, source: str, schedule: ScheduleSettings) -> str | None:
    return controls_of(state, [source])[source].reason_to_wait(source, schedule)


def pause(state: State, source: str, by: str) -> None:
    _change(state, source, paused_by=by)


def resume(state: State, source: str) -> None:
    _change(state, source, paused_by=None, job_requested_at=datetime.now(UTC))


def request_job(state: State, source: str) -> None:
    _change(state, source, job_requested_at=datetime.now(UTC))


def _change(state: State, source: str, **changes: object) -> None:
    key = SourceRecord.CONTROLS.key(source)
    state.update(key, Controls, lambda before: (before or Controls()).model_copy(update=changes))
