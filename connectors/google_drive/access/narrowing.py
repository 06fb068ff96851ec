"""The names of Google's readers, and how they narrow in a shared drive that is closed to outsiders."""

from collections.abc import Collection, Iterable

from connectors.principals import ANYONE, DOMAIN, GROUP, domain_of, name_of

AUDIENCE_DOMAIN = ".audience.googledomains.com"
"""A grant to a target audience is a grant to the domain made of its id and this."""


def narrowed(reader: str, domains: Collection[str] | None) -> list[str]:
    """The part of a reader that is at these domains. None is no restriction."""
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
    """What the person with these principals and this address holds of the groups that `narrowed` gives."""
    groups = GROUP.names_in(principals)
    return {_members_at(group, domain_of(address)) for group in groups if "@" in group and "/" not in group}


def _members_at(group: str, domain: str) -> str:
    return GROUP.of(f"{group}/{domain}")
