"""The stand-in Dropbox's shared folders and members. Changes to members never show in the feed."""

from tests.support.sources.cloud import OWNER
from tests.support.sources.dropbox_accounts import route_error, union

READING = ("owner", "editor", "viewer", "viewer_no_comment")


class Sharing:
    """The part of `DropboxServer` that shares folders and files, and lists their members."""

    homes_are_shared_folders = True
    """Whether a member's folder in a team space has a shared folder's id. The specification does not say."""
    groups = frozenset()
    """The groups that the account is in."""

    def _is_shared_folder(self, node):
        kind = getattr(node, "kind", None)
        if kind == "team_member_folder":
            return bool(node.parent) and self.homes_are_shared_folders
        return kind in ("shared_folder", "team_folder")

    def _shared_folder_above(self, node):
        return next(filter(self._is_shared_folder, node.lineage()[1:]), None)

    def share(self, path, member, level="viewer"):
        """Add a member, given by an address or a group's id."""
        node = self.find(path)
        node.members[member] = level
        if node.is_folder and not self._is_shared_folder(node):
            node.namespace, node.kind = str(5000 + next(self.counter)), "shared_folder"
            node.members.setdefault(OWNER, "owner")
            if node.parent:
                self.announce(node, path, node.top)  # It shows as deleting and making again all of it.

    def unshare(self, path, member):
        self.find(path).members.pop(member, None)

    def readers(self, path):
        node = self.find(path)
        readers = {member for member, level in node.members.items() if level in READING}
        if not (folder := self._shared_folder_above(node)):
            return readers | {OWNER}
        while folder:
            readers |= {member for member, level in folder.members.items() if level in READING}
            folder = not folder.restricted and self._shared_folder_above(folder)
        return readers

    def sharing_info(self, node):
        above = self._shared_folder_above(node)
        ids = {"parent_shared_folder_id": above.namespace} if above else {}
        ids |= {"shared_folder_id": node.namespace} if self._is_shared_folder(node) else {}
        return ids | {"read_only": False} if ids else None

    def shared_folder(self, shared_folder_id):
        found = (node for node in self.nodes.values() if getattr(node, "namespace", None) == shared_folder_id)
        if not (node := next(found, None)):
            raise route_error("invalid_id")
        return node

    def sharing_get_folder_metadata(self, request, shared_folder_id, **_):
        node = self.shared_folder(shared_folder_id)
        return {
            "access_type": union("editor"),
            "is_inside_team_folder": False,
            "is_team_folder": False,
            "name": node.name,
            "policy": {"acl_update_policy": union("owner"), "shared_link_policy": union("members")},
            "preview_url": "https://www.dropbox.com/scl/fo/x",
            "time_invited": "2020-01-01T00:00:00Z",
            "access_inheritance": union("no_inherit" if node.restricted else "inherit"),
        } | self.sharing_info(node)

    def sharing_list_folder_members(self, request, shared_folder_id, **_):
        return self.member_page(self.shared_folder(shared_folder_id), 0)

    def sharing_list_file_members(self, request, file, include_inherited=True, **_):
        if file not in self.nodes:
            raise route_error("access_error", "invalid_file")
        assert not include_inherited
        namespace = next((node for node in self.nodes[file].lineage() if hasattr(node, "kind")), None)
        if request.headers["Dropbox-API-Select-Admin"] and namespace and namespace.kind == "team_member_folder":
            raise route_error("access_error", "no_permission")  # This route's Select-Admin is for team folders only.
        if request.headers["Dropbox-API-Select-User"] == f"dbmid:{OWNER}" and namespace in self.closed:
            raise route_error("access_error", "no_permission")
        return self.member_page(self.nodes[file], 0)

    def sharing_list_folder_members_continue(self, request, cursor):
        node_id, _, start = cursor.rpartition("@")
        return self.member_page(self.nodes[node_id], int(start))

    sharing_list_file_members_continue = sharing_list_folder_members_continue

    def member_page(self, node, start):
        end = start + self.page_size
        page = {"users": [], "groups": [], "invitees": []} | (
            {"cursor": f"{node.id}@{end}"} if end < len(node.members) else {}
        )
        for member, level in list(node.members.items())[start:end]:
            if level == "invited":
                page["invitees"].append({"access_type": union("viewer"), "invitee": {".tag": "email", "email": member}})
            elif "@" in member:
                user = {"account_id": "dbid:".ljust(40, "1"), "email": member, "display_name": "", "same_team": True}
                page["users"].append({"access_type": union(level), "user": user})
            else:
                group = {"group_name": "", "group_id": member, "group_management_type": union("user_managed")}
                group |= {
                    "group_type": union("team"),
                    "is_member": member in self.groups,
                    "is_owner": False,
                    "same_team": True,
                }
                page["groups"].append({"access_type": union(level), "group": group})
        return page
