"""Works out which domains are inside the organisation, for shared drives that are closed to outsiders."""

from collections.abc import Iterable

from connectors.google_drive.access.directory import GoogleDirectory
from connectors.google_drive.api.client import Client
from connectors.principals import domain_of

# Consumer accounts and service accounts are outside every organisation.
NO_ORGANIZATION = (".gmail.com", ".googlemail.com", ".gserviceaccount.com")


def has_no_organization(domain: str) -> bool:
    """Whether a domain is one of consumer accounts or of service accounts."""
    return f".{domain}".endswith(NO_ORGANIZATION)


class Organization:
    """The organisation's domains.

    Drive does not say who owns a shared drive, but whoever opens a closed one is inside.
    """

    def __init__(self, client: Client, configured: Iterable[str], directory: GoogleDirectory | None) -> None:
        self._client = client
        self._configured = frozenset(configured)
        self._directory = directory
        self._domains: frozenset[str] | None = None

    def is_outsider(self, viewer: str) -> bool:
        """Whether a viewer belongs to no organisation, so that no closed drive would let them in."""
        return has_no_organization(domain_of(self._client.address_of(viewer)))

    def domains(self, viewer: str) -> tuple[str, ...]:
        """Return the domains that are inside a closed drive which `viewer` can open."""
        if self._domains is None:
            self._domains = self._configured.union(self._directory.domains() if self._directory else ())
        own = [] if self.is_outsider(viewer) else [domain_of(self._client.address_of(viewer))]
        return tuple(sorted(self._domains.union(own)))
