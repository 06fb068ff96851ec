"""A stand-in for Dropbox's files, written from its API specification."""

import hashlib
import json
import threading
from dataclasses import dataclass, replace

from tests.support.server import Reply
from tests.support.sources.cloud import OWNER, Cloud, Node
from tests.support.sources.dropbox_accounts import Accounts, route_error, union
from tests.support.sources.dropbox_sharing import Sharing
from tests.support.sources.dropbox_views import View, path_lower

BLOCK = 4 * 1024 * 1024
LONG_POLL_TIMEOUT = 5
PAPER = {"is_downloadable": False, "export_info": {"export_as": "markdown"}, "size": 0, "content_hash": "0" * 64}


def content_hash(data):
    blocks = (hashlib.sha256(data[start : start + BLOCK]).digest() for start in range(0, len(data), BLOCK))
    return hashlib.sha256(b"".join(blocks)).hexdigest()


@dataclass
class Position:
    """What a cursor stands for: a place in a listing's pages, and then in the change log."""

    top: Node
    scope: str
    view: View
    flags_members: bool
    in_log: int
    entries: list | None = None
    page: int = 0


class DropboxServer(Accounts, Sharing, Cloud):
    """A Dropbox account or team. A method such as `files_list_folder` answers the route of that name."""

    def __init__(self):
        super().__init__()
        self.log = []
        self._logged = threading.Condition()
        self.revisions = {}
        self.cursors = {}

    def is_download(self, request):
        return request.path in ("/2/files/download", "/2/files/export")

    def is_listing(self, request):
        return request.path in ("/2/files/list_folder", "/2/files/list_folder/continue")

    def new_id(self):
        return f"id:{super().new_id()}"

    def announce(self, node, old_path=None, old_top=None):
        if old_path and old_path != node.path and old_path.lower() == node.path.lower():
            return  # The feed omits a rename that changes only case.
        if old_path:  # One tombstone, with no id, however much lay below it.
            path_lower = old_path.removeprefix(old_top.path).lower()
            self.log.append((old_top, {".tag": "deleted", "name": old_path.split("/")[-1], "path_lower": path_lower}))
        if node.id in self.nodes:
            for moved in node.subtree():
                moved.rev = f"{next(self.counter):09x}"
                self.log.append((node.top, entry := self.metadata(moved)))
                self.revisions[moved.rev] = (entry, moved.data)
        with self._logged:
            self._logged.notify_all()

    def metadata(self, node):
        folder = node.parent.path.removeprefix(node.top.path)
        # Only the last part of path_display has reliable case.
        paths = {"path_lower": f"{folder}/{node.name}".lower(), "path_display": f"{folder.upper()}/{node.name}"}
        entry = {".tag": "folder" if node.is_folder else "file", "id": node.id, "name": node.name, **paths}
        entry["sharing_info"] = self.sharing_info(node)
        if not node.is_folder:
            entry |= {"rev": node.rev, "size": len(node.data), "content_hash": content_hash(node.data)}
            entry |= {"client_modified": "2001-01-01T00:00:00Z", "server_modified": node.modified}
            entry["has_explicit_shared_members"] = bool(node.members)
        return {name: value for name, value in (entry | node.extra).items() if value is not None}

    def answer(self, request):
        if request.path == "/oauth2/token":
            return self.token(request.form)
        if request.path == "/2/files/list_folder/longpoll":
            assert "Authorization" not in request.headers
            return self.long_poll(json.loads(request.body)["cursor"])
        self.authorize(request)
        route = getattr(self, request.path.removeprefix("/2/").replace("/", "_"))
        reply = route(request, **json.loads(request.headers["Dropbox-API-Arg"] or request.body) or {})
        return reply if isinstance(reply, Reply) else Reply(200, reply)

    def resolve(self, request, path):
        """Without a Path-Root header, paths start at the member's home."""
        path_root = json.loads(request.headers["Dropbox-API-Path-Root"] or "{}")
        if path_root.get("root") not in (None, self.root_namespace):
            raise Reply(422, {"error": union("no_permission")})
        start = self.view(request).namespace or (self.root if path_root else self.find(self.home))
        return self.nodes.get(path) or self.descend(start, path)

    def view(self, request, *, with_mounts=True):
        is_admin = bool(request.headers["Dropbox-API-Select-Admin"])
        if not (namespace := json.loads(request.headers["Dropbox-API-Path-Root"] or "{}").get("namespace_id")):
            return View(None, ([] if self.admin_sees_homes else self.homes()) if is_admin else self.closed)
        node = next((node for node in self.namespaces() if node.namespace == namespace), None)
        if not (node and (is_admin or OWNER in node.members)):
            raise Reply(422, {"error": union("no_permission")})
        return View(node, [], with_mounts)

    def descend(self, node, path):
        for name in filter(None, path.lower().split("/")):
            if not (node := next((child for child in node.children if child.name.lower() == name), None)):
                raise route_error("path", "not_found")
        return node

    def files_get_metadata(self, request, path, include_has_explicit_shared_members=False, **_):
        if not (entries := self.view(request).show([self.metadata(self.resolve(request, path))])):
            return route_error("path", "not_found")
        return _flagged(entries, include_has_explicit_shared_members)[0]

    def files_list_folder(self, request, path, recursive=False, **options):
        if not (folder := self.resolve(request, path)).is_folder:
            return route_error("path", "not_folder")
        if path and not self.view(request).show([self.metadata(folder)]):
            return route_error("path", "not_found")
        nodes = folder.subtree() if recursive else folder.children
        return self.start(request, folder, [self.metadata(node) for node in reversed(nodes) if node.parent], **options)

    def files_list_folder_get_latest_cursor(self, request, path, **options):
        return self.start(request, self.resolve(request, path), [], **options)

    def start(
        self, request, folder, entries, include_has_explicit_shared_members=False, include_mounted_folders=True, **_
    ):
        view = self.view(request, with_mounts=include_mounted_folders)
        flags_members = include_has_explicit_shared_members
        return self.listing(Position(folder.top, path_lower(folder), view, flags_members, len(self.log), entries))

    def files_list_folder_continue(self, request, cursor):
        if not (position := self.cursors.get(cursor)):
            return route_error("reset")
        if position.entries is None:
            self.descend(position.top, position.scope)
            logged = (entry for top, entry in self.log[position.in_log :] if top is position.top)
            entries = [entry for entry in logged if f"{entry['path_lower']}/".startswith(f"{position.scope}/")]
            position = replace(position, in_log=len(self.log), entries=entries, page=0)
        return self.listing(position)

    def long_poll(self, cursor):
        if not (position := self.cursors.get(cursor)):
            return route_error("reset")
        with self._logged:
            has_changes = self._logged.wait_for(lambda: len(self.log) > position.in_log, LONG_POLL_TIMEOUT)
        return Reply(200, {"changes": has_changes})

    def listing(self, position):
        entries, has_more = self.page(position.entries, position.page)
        cursor = f"cursor{next(self.counter)}"
        self.cursors[cursor] = replace(position, entries=position.entries if has_more else None, page=position.page + 1)
        return {
            "entries": _flagged(position.view.show(entries), position.flags_members),
            "cursor": cursor,
            "has_more": has_more,
        }

    def files_download(self, request, path):
        rev = path.removeprefix("rev:") if path.startswith("rev:") else self.resolve(request, path).rev
        entry, data = self.revisions[rev]
        if entry.get("is_downloadable") is False:
            return route_error("unsupported_file")
        return Reply(200, data, {"Dropbox-API-Result": json.dumps(entry)})

    def files_export(self, request, path, export_format=None):
        node = self.resolve(request, path)
        if export_format and export_format not in node.extra["export_info"].get("export_options", []):
            return route_error("invalid_export_format")
        export = {"name": node.name, "size": len(node.data), "export_hash": content_hash(node.data)}
        result = {"export_metadata": export, "file_metadata": self.metadata(node)}
        return Reply(200, node.data, {"Dropbox-API-Result": json.dumps(result)})


def _flagged(entries, was_asked_for):
    hidden = () if was_asked_for else ("has_explicit_shared_members",)
    return [{name: value for name, value in entry.items() if name not in hidden} for entry in entries]
