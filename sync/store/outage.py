"""Records since when every reconcile of a source has failed. Until one succeeds, no revocation arrives."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from pipelines.index.schema.state_keys import SourceRecord
from pipelines.index.store.state import Conflict, State


class Outage(BaseModel, frozen=True):
    """The times of the first and the latest failure in an unbroken run of failures."""

    since: datetime
    latest: datetime

    def exceeds(self, limit: timedelta) -> bool:
        """Measure up to the latest failure and not up to now, so that one failure of a weekly job hides nothing."""
        return self.latest - self.since > limit


def outages(state: State, sources: Sequence[str]) -> dict[str, Outage]:
    """Return the outage of each of these sources that has one."""
    values = state.values(list(map(SourceRecord.OUTAGE.key, sources)), Outage)
    return {source: outage for source, outage in zip(sources, values, strict=True) if outage}


def note_failure(state: State, source: str) -> Outage:
    """Begin or extend a source's outage. The caller holds the reconcile's lease."""
    record, now = state.get(SourceRecord.OUTAGE.key(source), Outage), datetime.now(UTC)
    earlier = record.value or Outage(since=now, latest=now)
    # A beginning in the future comes from a wrong clock. The outage has still lasted as long as that clock measured.
    since = earlier.since if earlier.since <= now else now - max(earlier.latest - earlier.since, timedelta(0))
    outage = Outage(since=since, latest=now)
    with suppress(Conflict):
        state.replace(record, outage)
    return outage


def note_success(state: State, source: str) -> None:
    """End a source's outage, if it has one."""
    if state.get(key := SourceRecord.OUTAGE.key(source), Outage).value:
        state.delete(key)
