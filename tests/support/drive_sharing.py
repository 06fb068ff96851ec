"""The stand-in Drive's permissions."""

from tests.support.cloud import OWNER


class Sharing:
    def share(self, path, whom, role="reader", **details):
        """`whom` is an address, or else a domain or "anyone" with `type` to say so."""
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
        """The whole list, by whom each is for."""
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

    def sees(self, viewer, node):
        return node.id in self.nodes and viewer in self.permissions(node)

    def may_share(self, viewer, node):
        return self.permissions(node)[viewer]["role"] != "reader"
