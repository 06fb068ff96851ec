"""The list of open sessions, kept in the cluster so that every copy of the service sees a sign-out at once."""

import secrets
import time
from collections.abc import Callable
from datetime import timedelta

from pydantic import BaseModel

from pipelines.index import Catalog
from pipelines.index.schema.state_keys import sessions_key

SESSION_LIFETIME = timedelta(hours=8)
MAX_SESSIONS_PER_PERSON = 50

Expiries = dict[str, float]
"""When each session expires, by its id."""


class _Record(BaseModel):
    sessions: Expiries


class Sessions:
    """One state record for each person, and one for the operator, whose `email` is None.

    The records list open sessions rather than ended ones, so that losing the state index brings none back.
    """

    def __init__(self, catalog: Callable[[], Catalog]) -> None:
        self._catalog = catalog

    def start(self, email: str | None) -> str:
        """Open a session and return its id. Past the limit, the person's oldest one ends."""
        session_id, expires = secrets.token_urlsafe(16), time.time() + SESSION_LIFETIME.total_seconds()
        self._update(email, lambda others: others | {session_id: expires})
        return session_id

    def end(self, email: str | None, session_id: str) -> None:
        self._update(email, lambda sessions: {id_: expires for id_, expires in sessions.items() if id_ != session_id})

    def is_open(self, email: str | None, session_id: str) -> bool:
        return session_id in _unexpired(self._catalog().state.get(sessions_key(email), _Record).value)

    def _update(self, email: str | None, change: Callable[[Expiries], Expiries]) -> None:
        def changed(record: _Record | None) -> _Record:
            by_age = sorted(change(_unexpired(record)).items(), key=lambda session: session[1])
            return _Record(sessions=dict(by_age[-MAX_SESSIONS_PER_PERSON:]))

        self._catalog().writable_state().update(sessions_key(email), _Record, changed)


def _unexpired(record: _Record | None) -> Expiries:
    return {id_: expires for id_, expires in record.sessions.items() if expires > time.time()} if record else {}
