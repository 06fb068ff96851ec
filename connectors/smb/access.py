"""Turns ordered Windows permissions into one list of grants and one of denials."""

from collections.abc import Iterator
from functools import cache, lru_cache, reduce
from typing import NamedTuple

from connectors import Access, Context
from connectors.principals import SID, SIGNED_IN_TO_WINDOWS, UNIX_GROUP_SID, UNIX_USER_SID, USER, both
from connectors.smb.acl import Entry, WindowsAcl
from connectors.smb.settings import SmbSettings

ACCOUNTS = (SID.of("s-1-5-21-"), UNIX_USER_SID, UNIX_GROUP_SID)
LOCAL_USERS = SID.of("s-1-5-32-545")
# Creator Owner and Group, Interactive, Service, Anonymous, and the system's three accounts.
NOBODY_ON_THE_NETWORK = {SID.of(f"s-1-{end}") for end in ("3-0", "3-1", "5-4", "5-6", "5-7", "5-18", "5-19", "5-20")}


class Readers(NamedTuple):
    grants: frozenset[str]
    denies: frozenset[str]
    is_exact: bool
    """If not, these lists leave out some who can open the file. They never let in anyone who cannot."""


class AccessBuilder:
    """In Windows an earlier grant beats a later denial, and here a denial always wins, so some lists lose readers.

    Where every SID comes from `identities`, such a list is made exact by naming each person who passes it.
    """

    def __init__(self, settings: SmbSettings, context: Context) -> None:
        self._settings = settings
        self._people = context.people
        self._configured = context.given_to_groups.union(*context.people.values())
        self._knows_everyone = not (context.domain_sid or SID.names_in(context.given_to_groups))
        self._domain_sid = context.domain_sid and cache(context.domain_sid)
        self.build = lru_cache(4096)(self._build)

    def _build(self, acls: tuple[WindowsAcl, ...]) -> tuple[Access, bool]:
        """Return the `Access` of those whom all these lists and the share allow, and whether it is exact."""
        lists = [list(self._with_members(acl)) for acl in acls]
        grants, denies, is_exact = reduce(_intersection, map(self._readers, lists))
        if not is_exact and self._knows_everyone:
            passing = (email for email, held in self._people.items() if all(self._allows(one, held) for one in lists))
            grants, denies = frozenset(map(USER.of, passing)), frozenset()
            is_exact = not any(self._has_unknown_members(entry) for entries in lists for entry in entries)
        grants = frozenset(reader for grant in grants for reader in self._within_the_share(grant))
        return Access(grants=grants, denies=denies if grants else frozenset()), is_exact and not any(
            acl.may_deny_too_many for acl in acls
        )

    def _with_members(self, acl: WindowsAcl) -> Iterator[Entry]:
        for entry in acl.entries:
            if entry.sid in self._settings.local_groups:
                yield from (entry._replace(sid=member) for member in sorted(self._settings.local_groups[entry.sid]))
            elif entry.sid not in NOBODY_ON_THE_NETWORK:
                yield entry

    def _readers(self, entries: list[Entry]) -> Readers:
        """A denial counts only once a grant follows it. It then overrides earlier grants too, which is inexact."""
        grants, denies, denied_so_far, is_exact = set[str](), set[str](), set[str](), True
        for position, entry in enumerate(entries):
            sid, is_unknown = entry.sid, self._has_unknown_members(entry)
            if is_unknown and not entry.allows:  # Anyone may be among them, so no later grant is sure.
                is_exact &= not any(later.allows for later in entries[position:])
                break
            is_exact &= not is_unknown
            if not sid or sid in grants or sid in denied_so_far:
                continue
            if entry.allows:
                is_exact &= not (grants and denied_so_far - denies)
                grants.add(sid)
                denies |= denied_so_far
            else:
                denied_so_far.add(sid)
            if sid in SIGNED_IN_TO_WINDOWS:
                break
        return Readers(frozenset(grants), frozenset(denies), is_exact)

    def _allows(self, entries: list[Entry], held: frozenset[str]) -> bool:
        deciding = (one for one in entries if one.sid in held or (not one.allows and self._has_unknown_members(one)))
        return next((entry.allows for entry in deciding), False)

    def _has_unknown_members(self, entry: Entry) -> bool:
        """Whether this entry may apply to people in whose principals it does not show."""
        sid, allows = entry
        if sid is None:
            return True
        if sid in SIGNED_IN_TO_WINDOWS or sid in self._configured:
            return False
        if allows:  # Nearly every file also allows the server's Administrators, whom nobody expects to find it.
            return sid == LOCAL_USERS
        if not self._domain_sid:
            return not sid.startswith(ACCOUNTS)
        return not ((domain := self._domain_sid()) and sid.startswith(f"{domain}-"))

    def _within_the_share(self, grant: str) -> list[str]:
        gates = self._settings.gates()
        if not gates or grant in gates:
            return [grant]
        return [gate if grant in SIGNED_IN_TO_WINDOWS and SID.matches(gate) else both(grant, gate) for gate in gates]


def common_grants(a: frozenset[str], b: frozenset[str]) -> frozenset[str]:
    return a if b & SIGNED_IN_TO_WINDOWS else b if a & SIGNED_IN_TO_WINDOWS else a & b


def _intersection(a: Readers, b: Readers) -> Readers:
    grants = common_grants(a.grants, b.grants)
    return Readers(grants, a.denies | b.denies, a.is_exact and b.is_exact and grants in (a.grants, b.grants))
