"""The people whom an operator has shut out, whatever any directory says."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from pydantic import BaseModel

from docferry.config.identities import Identities
from pipelines.extract.text.cleaning import one_line
from pipelines.index import Catalog
from pipelines.index.schema.state_keys import SUSPENSIONS_KEY, sessions_key, token_owner, tokens_key


class Suspension(BaseModel, frozen=True):
    by: str
    reason: str
    at: datetime
    addresses: frozenset[str]
    """All that were theirs then, since the configuration may forget the person."""


class _Record(BaseModel):
    people: dict[str, Suspension] = {}


def suspensions(catalog: Catalog) -> dict[str, Suspension]:
    """Return them by the people's addresses."""
    return (catalog.state.get(SUSPENSIONS_KEY, _Record).value or _Record()).people


def suspended_addresses(catalog: Catalog) -> set[str]:
    return {address for one in suspensions(catalog).values() for address in one.addresses}


def is_known(catalog: Catalog, identities: Identities, email: str) -> bool:
    """Whether this address is suspended, is in `identities`, or has had a session or a token."""
    addresses = identities.addresses_of(email)
    is_listed = not addresses.isdisjoint({*identities.people(), *suspended_addresses(catalog)})
    return is_listed or any(catalog.state.get(key, _Record).revision for key in _sign_in_keys(addresses))


def suspend(catalog: Catalog, identities: Identities, email: str, by: str, reason: str) -> Suspension:
    """Shut a person out under each of their addresses, and end their sessions and tokens."""
    earlier = suspensions(catalog).get(email)
    addresses = frozenset(identities.addresses_of(email)).union(earlier.addresses if earlier else ())
    new = Suspension(by=by, reason=one_line(reason), at=datetime.now(UTC), addresses=addresses)
    suspension = (
        earlier.model_copy(update={"addresses": addresses, "reason": new.reason or earlier.reason}) if earlier else new
    )
    _change(catalog, lambda people: people | {email: suspension})
    for key in _sign_in_keys(addresses):
        catalog.state.delete(key)
    return suspension


def unsuspend(catalog: Catalog, email: str) -> None:
    """End every suspension that covers this address."""
    _change(catalog, lambda people: {other: one for other, one in people.items() if email not in one.addresses})


def _sign_in_keys(addresses: Iterable[str]) -> list[str]:
    return [key for address in addresses for key in (sessions_key(address), tokens_key(token_owner(address)))]


def _change(catalog: Catalog, change: Callable[[dict[str, Suspension]], dict[str, Suspension]]) -> None:
    catalog.writable_state().update(
        SUSPENSIONS_KEY, _Record, lambda old: _Record(people=change(old.people if old else {}))
    )
