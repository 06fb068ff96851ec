"""Bearer tokens that act as one person. Only their hashes are stored, in one state record for each person."""

import hashlib
import hmac
import re
import secrets
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from docferry.app.suspensions import suspensions
from docferry.errors import UsageError
from pipelines.extract.text.cleaning import one_line
from pipelines.index import Catalog
from pipelines.index.schema.state_keys import TOKENS_PREFIX, token_owner, tokens_key

DEFAULT_LIFETIME = timedelta(days=90)
MAX_LIFETIME = timedelta(days=366)
MAX_TOKENS_PER_PERSON = 20
MAX_NAME_LENGTH = 80
TOKEN = re.compile(r"docferry_(?P<owner>[0-9a-f]{16})_[0-9a-f]{48}")


class TokenInfo(BaseModel, frozen=True):
    """What is known of a token. `docferry token list --json` prints these fields, but for the hash."""

    id: str
    email: str
    name: str
    created_at: datetime
    expires_at: datetime
    made_by_operator: bool
    hash: str


class _Record(BaseModel):
    tokens: list[TokenInfo]


class Tokens:
    def __init__(self, catalog: Callable[[], Catalog]) -> None:
        self._catalog = catalog

    def create(self, email: str, name: str, lifetime: timedelta, *, by_operator: bool) -> str:
        """Return a new token, which can never be shown again."""
        if not timedelta(0) < lifetime <= MAX_LIFETIME:
            raise UsageError(f"A token must expire within {MAX_LIFETIME.days} days.")
        if len(name := one_line(name)) > MAX_NAME_LENGTH:
            raise UsageError(f"A token's name can have at most {MAX_NAME_LENGTH} characters.")
        if email in suspensions(self._catalog()):
            raise UsageError(f"{email} is suspended, and can have no token.")
        token, now = f"docferry_{token_owner(email)}_{secrets.token_hex(24)}", datetime.now(UTC)
        info = TokenInfo(
            id=secrets.token_hex(6),
            email=email,
            name=name,
            created_at=now,
            expires_at=now + lifetime,
            made_by_operator=by_operator,
            hash=_hash(token),
        )

        def with_it(others: list[TokenInfo]) -> list[TokenInfo]:
            if len(others) >= MAX_TOKENS_PER_PERSON:
                raise UsageError(f"{email} has {len(others)} tokens, which is the most allowed. Revoke one first.")
            return [*others, info]

        self._update(email, with_it)
        return token

    def find(self, token: str) -> TokenInfo | None:
        """Return what is known of a token, or None if it is unknown, revoked or expired."""
        if not (parts := TOKEN.fullmatch(token)):
            return None
        candidates = _unexpired([self._catalog().state.get(tokens_key(parts["owner"]), _Record).value])
        return next((one for one in candidates if hmac.compare_digest(one.hash, _hash(token))), None)

    def held_by(self, email: str | None) -> list[TokenInfo]:
        """Return a person's tokens that still work or, with None, everyone's."""
        if not (catalog := self._catalog()).has_state:
            return []
        keys = [tokens_key(token_owner(email))] if email else catalog.state.keys(TOKENS_PREFIX)
        tokens = (one for one in _unexpired(catalog.state.values(keys, _Record)) if email in (None, one.email))
        return sorted(tokens, key=lambda one: (one.email, one.created_at))

    def revoke(self, token: TokenInfo) -> None:
        self._update(token.email, lambda tokens: [one for one in tokens if one.id != token.id])

    def _update(self, email: str, change: Callable[[list[TokenInfo]], list[TokenInfo]]) -> None:
        state = self._catalog().writable_state()
        key = tokens_key(token_owner(email))
        state.update(key, _Record, lambda record: _Record(tokens=change(_unexpired([record]))))


def _hash(token: str) -> str:
    """A quick hash will do, since a token has 192 random bits."""
    return hashlib.sha256(token.encode()).hexdigest()


def _unexpired(records: Iterable[_Record | None]) -> list[TokenInfo]:
    return [one for record in records if record for one in record.tokens if one.expires_at > datetime.now(UTC)]
