"""Why a source's embedding stage last stopped, kept for the status. It is not part of any job's history."""

from pydantic import BaseModel

from pipelines.index.schema.state_keys import SourceRecord
from pipelines.index.store.state import State


class _LastRun(BaseModel):
    error: str | None = None


def last_error(state: State, source: str) -> str | None:
    last_run = state.get(SourceRecord.EMBEDDING.key(source), _LastRun).value
    return last_run.error if last_run else None


def record_error(state: State, source: str, error: str | None) -> None:
    if error != last_error(state, source):
        state.update(SourceRecord.EMBEDDING.key(source), _LastRun, lambda _: _LastRun(error=error))
