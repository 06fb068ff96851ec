"""Looks up the permissions that a custom source's external identities give to a person."""

from collections.abc import Collection

from connectors.principals import USER
from pipelines.index.store.identities import ExternalIdentities
from sync.custom.settings import CustomSettings
from sync.model.permissions import scoped_permission


def granted(identities: ExternalIdentities, source: str, settings: CustomSettings, held: Collection[str]) -> set[str]:
    """Return the further principals that someone with these principals has in this source."""
    names = set(USER.names_in(held))
    if settings.username_domain:
        names |= {name.removesuffix(f"@{settings.username_domain.lower()}") for name in names}
    permissions = (one for identity in identities.named(source, names) for one in identity.permissions)
    return {scoped_permission(source, one) for one in permissions}
