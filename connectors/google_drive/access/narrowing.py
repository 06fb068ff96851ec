"""Narrows readers to the organisation's domains, for shared drives that are closed to outsiders."""

from collections.abc import Collection, Iterable

from connectors.principals import ANYONE, DOMAIN, GROUP, domain_of, name_of

AUDIENCE_DOMAIN = ".audience.googledomains.com"
"""Drive reports a grant to a target audience as a grant to a domain: the audience's id, and then this suffix."""


def narrowed(reader: str, domains: Collection[str] | None) -> list[str]:
    """Return the readers that stand for the part of `reader` that is at these domains. None means no restriction."""
    if domains is None:
        return [reader]
    if reader == ANYONE:
        return [DOMAIN.of(domain) for domain in domains]
    name = name_of(reader)
    is_inside = domain_of(name) in domains
    if (GROUP.matches(reader) and is_inside) or (DOMAIN.matches(reader) and name.endswith(AUDIENCE_DOMAIN)):
        return [_members_at(name, domain) for domain in domains]  # Either can have outsiders in it.
    return [reader] if is_inside else []


def narrowed_groups(principals: Iterable[str], address: str) -> set[str]:
    """Return the narrowed groups, as `narrowed` writes them, of a person with these principals and this address."""
    groups = GROUP.names_in(principals)
    return {_members_at(group, domain_of(address)) for group in groups if "@" in group and "/" not in group}


def _members_at(group: str, domain: str) -> str:
    """Return the principal for a group's members at one domain."""
    return GROUP.of(f"{group}/{domain}")
