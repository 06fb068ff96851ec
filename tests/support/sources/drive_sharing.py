"""The stand-in Drive's permissions."""

from tests.support.sources.cloud import OWNER


class Sharing:
    """The part of `DriveServer` that grants, inherits and checks permissions."""

    def share(self, path, whom, role="reader", **details):
        """Add a permission. `whom` is an address, or else a domain or "anyone" with a `type` that says so."""
        kind = details.setdefault("type", "user")
        names = {"domain": {"domain": whom}, "anyone": {}}.get(kind, {"emailAddress": whom})
        (node := self.find(path)).members[whom] = {"id": f"p-{whom}", "role": role, **names, **details}
        self.announce(node)

    def unshare(self, path, whom):
        (node := self.find(path)).members.pop(whom, None)
        self.announce(node)

    def limit(self, path):
        (node := self.find(path)).restricted = True
        self.announce(node)

    def owner(self, node):
        if node.top in self.shared_drives:
            return None
        return getattr(node, "owner", None) or node.top.name or OWNER

    def permissions(self, node):
        """Return a node's own and inherited permissions, by whom each is for."""
        whole = {}
        for whom, permission in (self.permissions(node.parent) if node.parent else {}).items():
            if "view" in permission:
                continue
            if node.restricted and permission["role"] != "organizer":
                permission = permission | {"view": "metadata"}
            whole[whom] = permission | ({"role": "writer"} if permission["role"] == "owner" else {})
        owner = self.owner(node)
        ownership = (
            {owner: {"id": f"p-{owner}", "type": "user", "role": "owner", "emailAddress": owner}} if owner else {}
        )
        direct = {whom: grant for whom, grant in node.members.items() if whole.get(whom, {}).get("role") != "organizer"}
        return whole | direct | ownership

    def readers(self, path):
        return {whom for whom, permission in self.permissions(self.find(path)).items() if "view" not in permission}

    def restrict(self, name, **restrictions):
        """Set a shared drive's restrictions. The permissions that they void stay listed, as in Drive."""
        (drive := self.find(name)).extra["restrictions"] = restrictions
        self.announce(drive)

    def grants_to(self, viewer, node, *, by_link=True):
        """Return the permissions that let someone in: their own, their groups', and a link with a resource key."""
        groups = [group for group, members in self.groups.items() if viewer in members]
        link = ["anyone"] if by_link and "resourceKey" in node.extra else []
        permissions = self.permissions(node) if node.id in self.nodes else {}
        return [permissions[whom] for whom in (viewer, *groups, *link) if whom in permissions]

    def sees(self, viewer, node):
        return bool(self.grants_to(viewer, node))

    def is_shared_with(self, viewer, node):
        """Whether it is in their "Shared with me"."""
        grantees = {viewer, *(group for group, members in self.groups.items() if viewer in members)}
        return bool(node.parent and grantees & node.members.keys())

    def is_in_corpus(self, viewer, node):
        """Below what comes through a group or a link, a user's listing and log have only what they have opened."""
        is_theirs = viewer in self.permissions(node) or self.is_shared_with(viewer, node)
        return is_theirs or (viewer, node) in self.opened

    def may_open(self, viewer, node):
        return any("view" not in grant for grant in self.grants_to(viewer, node))

    def may_share(self, viewer, node):
        return any(grant["role"] != "reader" for grant in self.grants_to(viewer, node))
