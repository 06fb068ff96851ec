"""The people, groups and permissions of a stand-in Microsoft 365 tenant, and who can really read each file."""

import uuid
from dataclasses import dataclass, field

from tests.support.sources.cloud import Cloud

TENANT, HOST = "11111111-2222-3333-4444-555555555555", "example.sharepoint.com"
EVERYONE_BUT_GUESTS, EVERYONE = f"c:0-.f|rolemanager|spo-grid-all-users/{TENANT}", "c:0(.s|true"
NEVER = "0001-01-01T00:00:00Z"


def object_id(name):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, name))


@dataclass
class Group:
    """Its members are people's addresses and other groups' names."""

    members: set = field(default_factory=set)
    owners: set = field(default_factory=set)


@dataclass
class Site:
    name: str
    is_personal: bool = False
    parent: "Site | None" = None
    groups: dict = field(default_factory=dict)
    """Its own groups' members, by their numbers."""
    administrators: set = field(default_factory=set)
    status: int = 200

    @property
    def path(self):
        top = self.parent.path if self.parent else "/personal" if self.is_personal else "/sites"
        return f"{top}/{self.name.lower().replace('@', '_').replace('.', '_')}"

    @property
    def id(self):
        return f"{HOST},{object_id(self.path)},{object_id(self.name)}"


class Tenant(Cloud):
    """Each top of the tree is a site, and each folder in one is a library.

    A grantee is a person's address, `group:NAME`, `owners:NAME`, a site group's number, or a claim for everyone.
    A `restricted` node has unique permissions, which are its `members` and any raw ones in `extra["permissions"]`.
    """

    def __init__(self):
        super().__init__()
        self.users, self.groups, self.sites = {}, {}, {}

    def add_user(self, email, **fields):
        usual = {"id": object_id(email), "mail": email, "userPrincipalName": email, "proxyAddresses": [f"SMTP:{email}"]}
        self.users[email] = usual | {"accountEnabled": True, "userType": "Member"} | fields

    def add_guest(self, email):
        self.add_user(
            email, userType="Guest", userPrincipalName=f"{email.replace('@', '_')}#EXT#@example.onmicrosoft.com"
        )

    def add_library(self, path, *grantees, **site_options):
        _, site, _ = path.split("/")
        if site not in self.sites:
            self.sites[site] = Site(site, **site_options)
            self.add_top(site)
        library = self.create(path, None)
        library.restricted, library.members = True, dict.fromkeys(grantees, "read")
        return library

    def share(self, path, grantee, role="read"):
        self._change_sharing(path, lambda members: members | {grantee: role})

    def unshare(self, path, grantee):
        self._change_sharing(path, lambda members: {one: role for one, role in members.items() if one != grantee})

    def inherit_again(self, path):
        node = self.find(path)
        node.restricted, node.members = False, {}
        self.announce_sharing(node)

    def announce_sharing(self, node):
        raise NotImplementedError

    def readers(self, path):
        node, site = self.find(path), self.sites[path.split("/")[1]]
        grantees = [one for one, role in self._scope(node).members.items() if role in ("read", "write", "owner")]
        return {email for one in (*grantees, *site.administrators) for email in self._people(one, site)}

    def groups_of(self, email):
        return [name for name in self.groups if email in self._people(f"group:{name}", None)]

    def permissions(self, node):
        """The whole effective list. `inheritedFrom` is on own and inherited entries alike."""
        scope = self._scope(node)
        entries = (
            {"id": object_id(str(one)), "roles": [role], "grantedToV2": self.identity(one), "expirationDateTime": NEVER}
            for one, role in scope.members.items()
        )
        return [entry | {"inheritedFrom": {}} for entry in (*entries, *scope.extra.get("permissions", []))]

    def identity(self, grantee):
        if isinstance(grantee, int):
            return {"siteGroup": {"id": str(grantee), "displayName": "Members", "loginName": "Members"}}
        found = {"siteUser": {"id": "7", "displayName": "Someone", "loginName": self.login_name(grantee)}}
        if grantee in self.users:
            return found | {"user": {"id": object_id(grantee), "email": grantee}}
        kind, _, name = grantee.partition(":")
        return found | ({"group": {"id": object_id(name)}} if kind in ("group", "owners") else {})

    def login_name(self, grantee):
        kind, _, name = grantee.partition(":")
        if grantee in self.users:
            return f"i:0#.f|membership|{self.users[grantee]['userPrincipalName'].lower()}"
        if kind == "owners" or (kind == "group" and self.groups.get(name, Group()).owners):
            return f"c:0o.c|federateddirectoryclaimprovider|{object_id(name)}{'_o' * (kind == 'owners')}"
        return f"c:0t.c|tenant|{object_id(name)}" if kind == "group" else grantee

    def _change_sharing(self, path, change):
        """As in SharePoint, a node that stops inheriting begins with a copy of what it had."""
        node = self.find(path)
        node.members, node.restricted = change(self._scope(node).members), True
        self.announce_sharing(node)

    def _scope(self, node):
        return next(one for one in node.lineage() if one.restricted)

    def _people(self, grantee, site):
        if isinstance(grantee, int):
            return {email for one in site.groups.get(grantee, ()) for email in self._people(one, site)}
        if grantee in (EVERYONE, EVERYONE_BUT_GUESTS):
            return {email for email, user in self.users.items() if grantee == EVERYONE or user["userType"] != "Guest"}
        kind, _, name = grantee.partition(":")
        group = self.groups.get(name, Group())
        if kind == "group":
            members = (one if "@" in one else f"group:{one}" for one in group.members)
            return {email for one in members for email in self._people(one, site)}
        return group.owners if kind == "owners" else {grantee}
