"""Turns the ACLs of a file and of all the folders above it into one list of grants and one of denials."""

from functools import lru_cache, reduce

from connectors import Access, Context
from connectors.folder.posix import PosixAcl
from connectors.principals import ANYONE, USER

EVERYONE = frozenset({ANYONE})


class AccessBuilder:
    """Builds the `Access` of those whom every one of a set of ACLs allows.

    Two lists cannot say "in this group and in that one", so they err towards fewer readers. They are then made exact
    for the people in `identities`, by naming each one for whom they are wrong. An id that is given to a whole group may
    be held by people who are unknown here, so its denial always stands. With a `directory`, that goes for every id.
    """

    def __init__(self, context: Context) -> None:
        self._people = context.people
        self._given_to_groups = context.given_to_groups
        self._has_directory = context.domain_sid is not None
        self.build = lru_cache(maxsize=4096)(self._build)

    def _build(self, acls: frozenset[PosixAcl]) -> Access:
        allowed = reduce(_intersection, map(_allowed, acls))
        denied = frozenset().union(*map(_denied, acls))
        passing = {email for email, held in self._people.items() if all(acl.allows(held) for acl in acls)}
        if not self._has_directory and any(denied & self._people[email] for email in passing):
            failing = (email for email in self._people.keys() - passing if denied & self._people[email])
            denied = frozenset(USER.of(email) for email in failing) | (denied & self._given_to_groups)
        if allowed != EVERYONE:
            allowed |= {USER.of(email) for email in passing if not allowed & self._people[email]}
        return Access(grants=allowed, denies=denied if allowed else frozenset())


def _allowed(acl: PosixAcl) -> frozenset[str]:
    return EVERYONE if acl.others else acl.granted


def _denied(acl: PosixAcl) -> frozenset[str]:
    """Return the principals that an ACL refuses, and that a wider entry would otherwise let in."""
    if acl.others:
        return frozenset(principal for principal, is_allowed in acl.users | acl.groups if not is_allowed)
    if any(is_allowed for _, is_allowed in acl.groups):
        return frozenset(principal for principal, is_allowed in acl.users if not is_allowed)
    return frozenset()


def _intersection(a: frozenset[str], b: frozenset[str]) -> frozenset[str]:
    return b if a == EVERYONE else a if b == EVERYONE else a & b
