"""The names of Google's readers, and how they narrow in a shared drive that is closed to outsiders."""

from collections.abc import Collection, Iterable

AUDIENCE_DOMAIN = ".audience.googledomains.com"
"""A grant to a target audience is a grant to the domain made of its id and this."""


def domain_of(address: str) -> str:
    return address.rpartition("@")[2].lower()


def narrowed(reader: str, domains: Collection[str] | None) -> list[str]:
    """The part of a reader that is at these domains. None is no restriction."""
    if domains is None:
        return [reader]
    kind, _, name = reader.partition(":")
    if kind == "anyone":
        return [f"domain:{domain}" for domain in domains]
    is_inside = domain_of(name) in domains
    if (kind == "group" and is_inside) or (kind == "domain" and name.endswith(AUDIENCE_DOMAIN)):
        return [_members_at(name, domain) for domain in domains]  # Either can have outsiders in it.
    return [reader] if is_inside else []


def narrowed_groups(principals: Iterable[str], address: str) -> set[str]:
    """What the person with these principals and this address holds of the groups that `narrowed` gives."""
    groups = (name for kind, _, name in (principal.partition(":") for principal in principals) if kind == "group")
    return {_members_at(group, domain_of(address)) for group in groups if "@" in group and "/" not in group}


def _members_at(group: str, domain: str) -> str:
    return f"group:{group}/{domain}"
