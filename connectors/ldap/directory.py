"""Looks up a person's SIDs, Unix ids, groups and suspension."""

import time
from collections.abc import Iterable, Iterator

import structlog
from ldap3.protocol.formatters.formatters import format_sid
from ldap3.utils.conv import escape_bytes, escape_filter_chars

from connectors import Person, SourceError
from connectors.ldap.session import Record, Session, open_session
from connectors.ldap.settings import DirectorySettings
from connectors.principals import GID, GROUP, SID, UID, UNIX_GROUP_SID, UNIX_USER_SID

log = structlog.get_logger()

ACCOUNTS = "(|(objectClass=person)(objectClass=posixAccount))"
NO_ACCOUNTS = {"contact", "computer"}  # A filter cannot leave these out: other servers match nothing if it names them.
IDS = ["objectSid", "sIDHistory", "sambaSID", "sambaPrimaryGroupSID", "gidNumber"]
STATUS = [
    "userAccountControl",
    "accountExpires",
    "nsAccountLock",
    "pwdAccountLockedTime",
    "shadowExpire",
    "sambaAcctFlags",
]
ACCOUNT_FIELDS, GROUP_FIELDS = (
    [*IDS, *STATUS, "objectClass", "uid", "uidNumber"],
    [*IDS, "sAMAccountName", "cn", "mail"],
)
DISABLED, LOCKED_FOR_GOOD = 0x2, "000001010000Z"
SECONDS_FROM_1601_TO_1970 = 11_644_473_600
# A controller reports its own built-in groups, such as Administrators. A file server's have the same SIDs.
BUILT_IN = SID.of("s-1-5-32-")
CLAUSES_PER_SEARCH = 200


class LdapDirectory:
    """A `connectors.Directory`. Each call has a connection of its own, since servers drop those that lie idle."""

    def __init__(self, settings: DirectorySettings) -> None:
        self._settings = settings

    def check(self) -> Iterator[str]:
        with open_session(self._settings) as session:
            yield f"Signs in to {self._settings.url} as {self._settings.username}, over verified TLS"
            sample = session.some(f"(&{ACCOUNTS}(|(mail=*)(userPrincipalName=*)))", ACCOUNT_FIELDS)
            if not (account := next(filter(_is_an_account, sample), None)):
                raise SourceError(
                    f"No account under {session.base_dn} has an email address. Check `directory.base_dn`."
                )
            yield f"Finds people under {session.base_dn}, and reads {len(_principals(session, account))} ids of one"

    def person(self, email: str) -> Person:
        """Further addresses in `proxyAddresses` do not count, since a leaver's is often given to a colleague."""
        address = escape_filter_chars(email)
        query = f"(&{ACCOUNTS}(|(mail={address})(userPrincipalName={address})))"
        with open_session(self._settings) as session:

            def accounts_in(dn: str) -> list[Record]:
                return list(filter(_is_an_account, session.search(dn, query, ACCOUNT_FIELDS)))

            if len(ours := list(filter(_is_active, accounts_in(session.base_dn)))) == 1:
                return Person(_principals(session, ours[0]))
            accounts = accounts_in(session.domain_dn)  # A leaver's is often moved out of `base_dn` as it is disabled.
        if ours:
            log.warning("Several accounts in the directory have this address, so none of them counts", email=email)
        return Person(suspended=bool(accounts) and not any(map(_is_active, accounts)))

    def domain_sid(self) -> str | None:
        """Return the principal with which those of all the domain's accounts begin. Plain LDAP has none."""
        with open_session(self._settings) as session:
            return next(_sids(session.read(session.domain_dn, ["objectSid"]), "objectSid"), None)


def _principals(session: Session, account: Record) -> frozenset[str]:
    # Only a read of one record gives `tokenGroups`. It has every security group, the primary one too.
    token = session.read(account.dn, ["tokenGroups"])
    if account.raw("objectSid") and not token.raw("tokenGroups"):  # Without their groups, a denial could be missed.
        raise SourceError(
            "The directory does not show people's groups to `directory.username`. Add that account to the "
            "Windows Authorization Access Group."
        )
    groups = _groups(session, account, token)
    # In Active Directory a mailing list, and any group that one is in through it, gives no right to a file.
    records = [account, *(one for one in groups if set(one.raw("objectSid")) <= set(token.raw("tokenGroups")))]
    sids = {*_sids(token, "tokenGroups"), *(sid for one in records for sid in _sids(one, "sIDHistory"))}
    in_samba = (sid for one in records for name in ("sambaSID", "sambaPrimaryGroupSID") for sid in one.texts(name))
    sids |= {*_sids(account, "objectSid"), *(SID.of(sid.lower()) for sid in in_samba)}
    uids, gids = account.texts("uidNumber"), [gid for one in records for gid in one.texts("gidNumber")]
    names = (
        name for one in groups for name in (*(one.texts("sAMAccountName") or one.texts("cn")[:1]), *one.texts("mail"))
    )
    return frozenset(
        [
            *(sid for sid in sids if not sid.startswith(BUILT_IN)),
            *(principal for uid in uids for principal in (UID.of(uid), UNIX_USER_SID + uid)),
            *(principal for gid in gids for principal in (GID.of(gid), UNIX_GROUP_SID + gid)),
            *(GROUP.of(name.lower()) for name in names),
        ]
    )


def _groups(session: Session, account: Record, token: Record) -> list[Record]:
    """Return the groups that a person is in, directly or through others. They can lie outside `base_dn`."""
    found: dict[str, Record] = {}
    clauses = [
        *_having_members([account.dn]),
        *(f"(objectSid={escape_bytes(sid)})" for sid in token.raw("tokenGroups")),
        *(f"(memberUid={escape_filter_chars(uid)})" for uid in account.texts("uid")),
        *(f"(&(objectClass=posixGroup)(gidNumber={escape_filter_chars(gid)}))" for gid in account.texts("gidNumber")),
    ]
    while clauses:
        batch, clauses = clauses[:CLAUSES_PER_SEARCH], clauses[CLAUSES_PER_SEARCH:]
        groups = session.search(session.domain_dn, f"(|{''.join(batch)})", GROUP_FIELDS)
        clauses += _having_members(group.dn for group in groups if group.dn not in found)
        found |= {group.dn: group for group in groups}
    return list(found.values())


def _having_members(dns: Iterable[str]) -> list[str]:
    return [f"({attribute}={escape_filter_chars(dn)})" for dn in dns for attribute in ("member", "uniqueMember")]


def _sids(record: Record, attribute: str) -> Iterator[str]:
    return (SID.of(format_sid(sid).lower()) for sid in record.raw(attribute))


def _is_an_account(record: Record) -> bool:
    return NO_ACCOUNTS.isdisjoint(map(str.lower, record.texts("objectClass")))


def _is_active(account: Record) -> bool:
    """Each kind of server has its own marks. A lock after wrong passwords does not count: anyone can cause one."""

    def number(attribute: str) -> int:
        return int(next(iter(account.texts(attribute)), 0))

    now = time.time()
    return not (
        number("userAccountControl") & DISABLED
        or 0 < number("accountExpires") < (now + SECONDS_FROM_1601_TO_1970) * 10**7
        or 0 < number("shadowExpire") < now / 86_400
        or "true" in map(str.lower, account.texts("nsAccountLock"))
        or any("D" in flags for flags in account.texts("sambaAcctFlags"))
        or LOCKED_FOR_GOOD in account.texts("pwdAccountLockedTime")
    )
