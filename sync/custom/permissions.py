"""Workplace Search's permissions, as readers."""

import re
from collections.abc import Collection, Iterable

from pipelines.index.store.identities import ExternalIdentities
from sync.custom.settings import CustomSettings
from sync.settings import EMAIL

OURS = re.compile(rf"anyone|user:{EMAIL}|group:\S.*|domain:[\w.-]+")


def as_readers(source: str, permissions: Iterable[str]) -> frozenset[str]:
    """For a document's lists. A permission that is an address, or a reader as we write them, means that as well."""
    readers = set()
    for permission in permissions:
        readers.add(_scoped(source, permission))
        readers.update(one.lower() for one in (permission, f"user:{permission}") if OURS.fullmatch(one))
    return frozenset(readers)


def granted(
    identities: ExternalIdentities, source: str, settings: CustomSettings, principals: Collection[str]
) -> set[str]:
    """What a source's external identities give to a person. None of it means anything in another source."""
    names = {principal.removeprefix("user:") for principal in principals if principal.startswith("user:")}
    if settings.username_domain:
        names |= {name.removesuffix(f"@{settings.username_domain.lower()}") for name in names}
    return {_scoped(source, one) for identity in identities.named(source, names) for one in identity["permissions"]}


def _scoped(source: str, permission: str) -> str:
    """Readers are in lower case, and permissions that differ only in case must stay apart."""
    escaped = (f"%{ord(sign):x};" if sign == "%" or sign != sign.lower() else sign for sign in permission)
    return f"permission:{source}:{''.join(escaped)}"
