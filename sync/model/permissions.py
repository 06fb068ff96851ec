"""Turns the permissions of Workplace Search's custom source API into readers."""

from collections.abc import Iterable

from connectors import principals
from connectors.principals import DOMAIN, GROUP, PERMISSION, USER


def as_readers(source: str, permissions: Iterable[str]) -> frozenset[str]:
    """Return the readers for a document's list of permissions.

    A permission that is an email address, or is written as one of our readers, also stands for that reader.
    """
    readers = set()
    for permission in permissions:
        readers.add(scoped_permission(source, permission))
        spellings = (permission, USER.of(permission))
        readers.update(one.lower() for one in spellings if principals.is_valid(one, (USER, GROUP, DOMAIN)))
    return frozenset(readers)


def scoped_permission(source: str, permission: str) -> str:
    """Return the reader for a permission, which means nothing in any other source.

    Capitals are escaped, since readers are in lower case and permissions that differ only in case must stay apart.
    """
    escaped = (f"%{ord(sign):x};" if sign == "%" or sign != sign.lower() else sign for sign in permission)
    return PERMISSION.of(f"{source}:{''.join(escaped)}")
