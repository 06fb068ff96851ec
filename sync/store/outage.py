"""Remembers since when every reconcile of a source has failed. Until one succeeds, no revocation arrives."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from pipelines.index.store.state import Conflict, State


class Outage(BaseModel, frozen=True):
    since: datetime
    latest: datetime

    def exceeds(self, limit: timedelta) -> bool:
        """By the failures alone, so that one blip in a weekly job hides nothing."""
        return self.latest - self.since > limit


def outages(state: State, sources: Sequence[str]) -> dict[str, Outage]:
    """Of those that have one."""
    values = state.values(list(map(_key, sources)))
    return {source: Outage.model_validate(value) for source, value in zip(sources, values, strict=True) if value}


def note_failure(state: State, source: str) -> Outage:
    """The caller holds the reconcile's lease, as for `note_success`."""
    record, now = state.get(_key(source)), datetime.now(UTC)
    earlier = Outage.model_validate(record.value) if record.value else Outage(since=now, latest=now)
    # A beginning in the future comes from a wrong clock. The outage has still lasted as long as that clock measured.
    since = earlier.since if earlier.since <= now else now - max(earlier.latest - earlier.since, timedelta(0))
    outage = Outage(since=since, latest=now)
    with suppress(Conflict):
        state.replace(record, outage.model_dump(mode="json"))
    return outage


def note_success(state: State, source: str) -> None:
    if state.get(key := _key(source)).value:
        state.delete(key)


def _key(source: str) -> str:
    return f"outage:{source}"
