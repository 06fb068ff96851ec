"""Turns grants into readers, by looking up the groups that no request can list for one person."""

from collections.abc import Iterable
from functools import lru_cache

from connectors import Access
from connectors.microsoft.client import Client, Refused
from connectors.microsoft.grants import OWNERS, SITE_GROUP, Grant, grantee_of
from connectors.microsoft.settings import MicrosoftSettings
from connectors.principals import ENTRA, name_of

MAX_CACHED_GROUPS = 2000
ADMINISTRATORS = "web/siteusers?$filter=IsSiteAdmin eq true"


class Readers:
    """It remembers each group's members, so each job needs a new one."""

    def __init__(self, client: Client, settings: MicrosoftSettings) -> None:
        self._client = client
        self._tenant = settings.tenant_id
        self._has_certificate = settings.certificate_file is not None
        self._members = lru_cache(MAX_CACHED_GROUPS)(self._look_up)
        self.unread_sites: set[str] = set()
        """The addresses of the sites whose own groups could not be read."""
        self.has_unread_owners = False

    def access(self, site_url: str, grants: Iterable[Grant]) -> Access:
        """A site collection's administrators read everything in it."""
        lasting, expiring = set(self._members(site_url, ADMINISTRATORS)), set()
        for grantee, until in grants:
            readers = self._expand(site_url, grantee)
            if until:
                expiring |= {(reader, until) for reader in readers}
            else:
                lasting |= readers
        return Access(grants=frozenset(lasting), expiring=frozenset(expiring))

    def _expand(self, site_url: str, grantee: str) -> frozenset[str]:
        if OWNERS.matches(grantee):
            return self._members("", grantee)
        return self._members(site_url, grantee) if SITE_GROUP.matches(grantee) else frozenset({grantee})

    def _look_up(self, site_url: str, group: str) -> frozenset[str]:
        try:
            return self._owners(name_of(group)) if OWNERS.matches(group) else self._site_users(site_url, group)
        except Refused as refusal:
            if refusal.status == 404:  # A deleted group stays in the lists that named it.
                pass
            elif OWNERS.matches(group):
                self.has_unread_owners = True
            else:
                self.unread_sites.add(site_url)
            return frozenset()

    def _owners(self, group_id: str) -> frozenset[str]:
        return frozenset(
            ENTRA.of(one["id"].lower()) for one in self._client.values(f"/groups/{group_id}/owners?$select=id")
        )

    def _site_users(self, site_url: str, group: str) -> frozenset[str]:
        if not self._has_certificate:
            self.unread_sites.update([site_url] if SITE_GROUP.matches(group) else [])
            return frozenset()
        address = f"web/sitegroups/getbyid({name_of(group)})/users?" if SITE_GROUP.matches(group) else f"{group}&"
        grantees = (
            grantee_of(user["LoginName"], (user.get("AadObjectId") or {}).get("NameId"), self._tenant)
            for user in self._client.sharepoint_values(site_url, f"{address}$select=LoginName,AadObjectId")
        )
        return frozenset().union(*(self._expand(site_url, grantee) for grantee in grantees if grantee))
