"""A stand-in for Dropbox, written from its API specification."""

import hashlib
import json

from tests.support.cloud import Cloud
from tests.support.server import Reply

BLOCK = 4 * 1024 * 1024


def content_hash(data):
    blocks = (hashlib.sha256(data[start : start + BLOCK]).digest() for start in range(0, len(data), BLOCK))
    return hashlib.sha256(b"".join(blocks)).hexdigest()


def union(*tags):
    return {".tag": tags[0]} | ({tags[0]: union(*tags[1:])} if tags[1:] else {})


def route_error(*tags):
    return Reply(409, {"error_summary": "/".join(tags) + "/..", "error": union(*tags)})


class DropboxServer(Cloud):
    def __init__(self):
        super().__init__()
        self.log = []
        self.revisions = {}
        self.cursors = {}
        self.root_namespace = self.home_namespace = "1001"
        self.home = "/"
        self.refresh_token = "dropbox-refresh-secret"

    def settings(self):
        keys = {"app_key": "app-key", "app_secret": "dropbox-app-secret", "refresh_token": "dropbox-refresh-secret"}
        return {"type": "dropbox", "endpoint": self.url, **keys}

    def is_download(self, request):
        return request.path in ("/2/files/download", "/2/files/export")

    def is_listing(self, request):
        return request.path.startswith("/2/files/list_folder")

    def new_id(self):
        return f"id:{super().new_id()}"

    def announce(self, node, old_path=None, old_top=None):
        if old_path and old_path != node.path and old_path.lower() == node.path.lower():
            return  # The feed omits a rename that changes only case.
        if old_path:  # One tombstone, with no id, however much lay below it.
            self.log.append({".tag": "deleted", "name": old_path.rpartition("/")[2], "path_lower": old_path.lower()})
        if node.id in self.nodes:
            for moved in node.subtree():
                moved.rev = f"{next(self.counter):09x}"
                self.log.append(entry := self.metadata(moved))
                self.revisions[moved.rev] = (entry, moved.data)

    def metadata(self, node):
        # Only the last part of path_display has reliable case.
        paths = {"path_lower": node.path.lower(), "path_display": f"{node.parent.path.upper()}/{node.name}"}
        entry = {".tag": "folder" if node.is_folder else "file", "id": node.id, "name": node.name, **paths}
        if not node.is_folder:
            entry |= {"rev": node.rev, "size": len(node.data), "content_hash": content_hash(node.data)}
            entry |= {"client_modified": "2001-01-01T00:00:00Z", "server_modified": node.modified}
        return {name: value for name, value in (entry | node.extra).items() if value is not None}

    def answer(self, request):
        if request.path == "/oauth2/token":
            return self.token(request.form)
        if request.headers["Authorization"].removeprefix("Bearer ") not in self.access_tokens:
            return Reply(401, {"error_summary": "expired_access_token/", "error": union("expired_access_token")})
        route = getattr(self, request.path.removeprefix("/2/").replace("/", "_"))
        reply = route(request, **json.loads(request.headers["Dropbox-API-Arg"] or request.body) or {})
        return reply if isinstance(reply, Reply) else Reply(200, reply)

    def token(self, form):
        if (form["client_id"], form.get("client_secret")) != ("app-key", "dropbox-app-secret"):
            return Reply(400, {"error": "invalid_client: Invalid client_id or client_secret"})
        if form["refresh_token"] != self.refresh_token:
            return Reply(400, {"error": "invalid_grant", "error_description": "refresh token is invalid or revoked"})
        return Reply(200, self.issue_token())

    def users_get_current_account(self, request):
        names = dict.fromkeys(("given_name", "surname", "familiar_name", "display_name", "abbreviated_name"), "Owner")
        namespaces = {"root_namespace_id": self.root_namespace, "home_namespace_id": self.home_namespace}
        return {
            "account_id": "dbid:".ljust(40, "0"),
            "name": names,
            "email": "owner@example.com",
            "email_verified": True,
            "disabled": False,
            "locale": "en",
            "referral_link": "",
            "is_paired": False,
            "account_type": union("business"),
            "root_info": union("user") | namespaces,
        }

    def resolve(self, request, path):
        """Without a Path-Root header, paths start at the member's home."""
        path_root = json.loads(request.headers["Dropbox-API-Path-Root"] or "{}").get("root")
        if path_root not in (None, self.root_namespace):
            raise Reply(422, {"error": union("no_permission")})
        if path.startswith("id:"):
            node = self.nodes.get(path)
        else:
            wanted = (("" if path_root else self.home.rstrip("/")) + path).lower()
            node = next((node for node in self.nodes.values() if node.path.lower() == wanted), None)
        if not node:
            raise route_error("path", "not_found")
        return node

    def files_get_metadata(self, request, path, **_):
        return self.metadata(self.resolve(request, path))

    def files_list_folder(self, request, path, recursive=False, **_):
        if not (folder := self.resolve(request, path)).is_folder:
            return route_error("path", "not_folder")
        nodes = folder.subtree() if recursive else folder.children
        entries = [self.metadata(node) for node in reversed(nodes) if node is not self.root]
        return self.listing(folder.path.lower(), entries, 0, len(self.log))

    def files_list_folder_continue(self, request, cursor):
        if cursor not in self.cursors:
            return route_error("reset")
        scope, entries, number, position = self.cursors[cursor]
        if entries is None:
            self.resolve(request, scope)
            entries = [entry for entry in self.log[position:] if f"{entry['path_lower']}/".startswith(f"{scope}/")]
            number, position = 0, len(self.log)
        return self.listing(scope, entries, number, position)

    def listing(self, scope, entries, number, position):
        page, has_more = self.page(entries, number)
        self.cursors[cursor := f"cursor{next(self.counter)}"] = (
            scope,
            entries if has_more else None,
            number + 1,
            position,
        )
        return {"entries": page, "cursor": cursor, "has_more": has_more}

    def files_download(self, request, path):
        rev = path.removeprefix("rev:") if path.startswith("rev:") else self.resolve(request, path).rev
        entry, data = self.revisions[rev]
        if entry.get("is_downloadable") is False:
            return route_error("unsupported_file")
        return Reply(200, data, {"Dropbox-API-Result": json.dumps(entry)})

    def files_export(self, request, path, export_format):
        node = self.resolve(request, path)
        if export_format != node.extra["export_info"]["export_as"]:
            return route_error("invalid_export_format")
        export = {"name": node.name, "size": len(node.data), "export_hash": content_hash(node.data)}
        result = {"export_metadata": export, "file_metadata": self.metadata(node)}
        return Reply(200, node.data, {"Dropbox-API-Result": json.dumps(result)})
