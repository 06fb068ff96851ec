"""The people whom an operator has shut out, whatever any directory says."""

from collections.abc import Callable
from datetime import UTC, datetime

from pydantic import BaseModel

from pipelines.extract.text import one_line
from pipelines.index import Catalog
from pipelines.index.schema.state_keys import SUSPENSIONS_KEY, sessions_key, token_owner, tokens_key


class Suspension(BaseModel, frozen=True):
    by: str
    reason: str
    at: datetime


class _Record(BaseModel):
    people: dict[str, Suspension] = {}


def suspensions(catalog: Catalog) -> dict[str, Suspension]:
    """Return them by the people's addresses."""
    return (catalog.state.get(SUSPENSIONS_KEY, _Record).value or _Record()).people


def suspend(catalog: Catalog, email: str, by: str, reason: str) -> None:
    """Shut a person out, and end their sessions and tokens."""
    suspension = Suspension(by=by, reason=one_line(reason), at=datetime.now(UTC))
    _change(catalog, lambda people: people | {email: suspension})
    for key in (sessions_key(email), tokens_key(token_owner(email))):
        catalog.state.delete(key)


def unsuspend(catalog: Catalog, email: str) -> None:
    _change(catalog, lambda people: {other: one for other, one in people.items() if other != email})


def _change(catalog: Catalog, change: Callable[[dict[str, Suspension]], dict[str, Suspension]]) -> None:
    catalog.writable_state().update(
        SUSPENSIONS_KEY, _Record, lambda old: _Record(people=change(old.people if old else {}))
    )
