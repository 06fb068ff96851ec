"""Checks a custom source's external identities, and looks up the permissions that they give to a person."""

import json
from collections.abc import Collection

from connectors.principals import USER
from pipelines.index.store.identities import ExternalIdentities, ExternalIdentity
from sync.custom import validation
from sync.custom.settings import CustomSettings
from sync.model.permissions import scoped_permission

MAX_PROPERTIES_SIZE = 20_000
MAX_IDENTITIES = 100  # For one name.


class InvalidIdentity(ValueError):
    """An external identity cannot be stored."""


def granted(identities: ExternalIdentities, source: str, settings: CustomSettings, held: Collection[str]) -> set[str]:
    """Return the further principals that someone with these principals has in this source."""
    names = set(USER.names_in(held))
    if settings.username_domain:
        names |= {name.removesuffix(f"@{settings.username_domain.lower()}") for name in names}
    permissions = (one for identity in identities.named(source, names) for one in identity.permissions)
    return {scoped_permission(source, one) for one in permissions}


def check_identity(identity: ExternalIdentity, *, has_new_properties: bool = True) -> set[str]:
    """Check an identity as it was sent, and return the names of the people whom it stands for, in lower case."""
    if not validation.are_permissions(identity.permissions):
        raise InvalidIdentity("`permissions` should be an array of strings, each of 1 to 500 characters.")
    properties = identity.external_user_properties
    if not (isinstance(properties, list) and all(isinstance(one, dict) for one in properties)):
        raise InvalidIdentity("`external_user_properties` should be an array of objects.")
    if has_new_properties and not _is_small_json(properties):
        raise InvalidIdentity(
            f"`external_user_properties` can have {MAX_PROPERTIES_SIZE:,} bytes, and no NaN. {validation.DO_NOT_RETRY}"
        )
    names = [validation.parse_id(one.get("attribute_value")) for one in properties]
    # A name in the other system may be somebody else's here. An address is the same person's everywhere.
    names += [user_id] if "@" in (user_id := identity.external_user_id) or not properties else []
    if None in names:
        raise InvalidIdentity("Each of `external_user_properties` should have text in `attribute_value`.")
    return {str(name).lower() for name in names}


def check_limits(stored: ExternalIdentities, source: str, identity: ExternalIdentity, names: set[str]) -> None:
    """Refuse an identity that gives a person too much. Every search carries all that they hold in the source."""
    limit = f"A person can hold {validation.PERMISSIONS_LIMIT}, through {MAX_IDENTITIES} identities."
    if validation.are_too_many(identity.permissions):
        raise InvalidIdentity(f"{limit} {validation.DO_NOT_RETRY}")
    for name in names:
        others = [one for one in stored.named(source, [name]) if one.external_user_id != identity.external_user_id]
        held = {permission for one in (identity, *others) for permission in one.permissions}
        if len(others) >= MAX_IDENTITIES or validation.are_too_many(held):
            raise InvalidIdentity(
                f"{limit} With this identity, {name} would be over that limit. {validation.DO_NOT_RETRY}"
            )


def _is_small_json(value: object) -> bool:
    try:
        return len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) <= MAX_PROPERTIES_SIZE
    except (ValueError, RecursionError):
        return False
