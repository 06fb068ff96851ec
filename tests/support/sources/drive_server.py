"""A stand-in for Google Drive, written from its discovery document and guides.

It logs as little as Drive is allowed to: a change to a folder says nothing about what is below it.
"""

import hashlib
import json
import re
from collections import defaultdict
from email import message_from_bytes
from urllib.parse import quote, unquote

from googleapiclient.discovery_cache import get_static_doc

from connectors import Context
from connectors.google_drive import DriveConnector, DriveSettings
from tests.support.server import Reply, Request
from tests.support.sources import field_mask
from tests.support.sources.cloud import OWNER, Cloud
from tests.support.sources.drive_sharing import Sharing
from tests.support.sources.google_accounts import Accounts, drive_error

NATIVE = "application/vnd.google-apps."
SCHEMAS = json.loads(get_static_doc("drive", "v3"))["schemas"]
QUERY = re.compile(r"trashed = false(?: and '(\w+)' in parents| and mimeType = '([^']+)'| and (sharedWithMe))?")
USERS = None  # One log serves all users. To those who can no longer see an item, its entry is a removal.


class DriveServer(Accounts, Sharing, Cloud):
    """A Google Workspace, with its users' own drives and its shared drives."""

    export_limit = 10_000_000

    def __init__(self, folder):
        super().__init__(folder)
        self.shared_drives = []
        self.logs = defaultdict(list)
        self.trashed = set()
        self.opened = set()
        self.shown = set()  # Like `opened`, pairs of a viewer and a node.

    def is_download(self, request):
        return request.query.get("alt") == "media"

    def is_listing(self, request):
        return request.path in ("/drive/v3/files", "/drive/v3/changes")

    def add_user(self, email, **facts):
        self.users[email] = facts
        self.add_top(email)

    def join(self, name, member=OWNER, role="organizer"):
        if not self.find(name):
            self.shared_drives.append(self.add_top(name))
        self.share(name, member, role)

    def leave(self, name, member=OWNER):
        self.unshare(name, member)

    def create_native(self, path, kind, exports):
        node = self.create(path, b"", mimeType=NATIVE + kind, md5Checksum=None, size="1024")
        node.exports = exports
        return node

    def trash(self, path):
        self.trashed.add(node := self.find(path))
        self.announce(node)

    def restore(self, path):
        self.trashed.remove(node := self.find(path))
        self.announce(node)

    def announce(self, node, old_path=None, old_top=None):
        for log in {USERS, node.top, old_top}:  # The users' log echoes the drives'.
            self.logs[log].append(node)

    def resource(self, node, viewer=OWNER):
        self.shown.add((viewer, node))
        owner, permissions = self.owner(node), self.permissions(node)
        file = {
            "id": node.id,
            "name": node.name if node.parent else "Drive",
            "mimeType": NATIVE + "folder" if node.is_folder else "application/x-as-uploaded",
            "parents": node.parent and [node.parent.id],
            "trashed": bool(self.trashed.intersection(node.lineage())),
            "createdTime": "2020-02-02T02:02:02.000Z",
            "modifiedTime": node.modified,
            "sharedWithMeTime": "2021-01-01T00:00:00Z" if self.is_shared_with(viewer, node) else None,
            "webViewLink": f"https://drive.google.com/file/d/{node.id}/view",
            "lastModifyingUser": {"displayName": "An editor"},
            "capabilities": {
                "canDownload": True,
                "canListChildren": node.is_folder and self.may_open(viewer, node),
                "canShare": self.may_share(viewer, node),
            },
            "permissionIds": [permission["id"] for permission in permissions.values()],
            "inheritedPermissionsDisabled": node.restricted,
        }
        if owner:
            file["ownedByMe"] = owner == viewer
            file["owners"] = [{"emailAddress": owner}]
            file["permissions"] = list(permissions.values()) if self.may_share(viewer, node) else None
        else:
            file |= {"driveId": node.top.id, "hasAugmentedPermissions": bool(node.members)}
        if hasattr(node, "exports"):
            file["exportLinks"] = {kind: f"{self.url}/link/{node.id}/{quote(kind, '')}" for kind in node.exports}
        if not node.is_folder:
            file |= {"size": str(len(node.data)), "md5Checksum": hashlib.md5(node.data).hexdigest()}
        return file | node.extra

    def answer(self, request):
        match list(map(unquote, request.path.split("/")[1:])):
            case ["token"]:
                return self.token(request.form)
            case ["batch", "drive", "v3"]:
                return self.batch(request)
            case ["admin", "directory", "v1", *route]:
                return Reply(200, self.directory(request, route))
            case ["link", file_id, kind]:
                self.caller(request, "drive")
                return Reply(200, self.nodes[file_id].exports[kind], {"Content-Type": kind})
            case ["drive", "v3", *route]:
                if refusal := self.without_drive.get(viewer := self.caller(request, "drive")):
                    return refusal
                keys = request.headers.get("X-Goog-Drive-Resource-Keys", "").split(",")
                return self.drive(route, request.query | {"keys": keys}, viewer)

    def batch(self, request):
        """Each part gets the batch's headers, and its own status. A test's faults apply to it, but it is no request."""
        parts = message_from_bytes(
            f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body
        ).get_payload()
        if len(parts) > 100:
            return drive_error(400, "batchSizeTooLarge")
        body = ""
        for part in reversed(parts):
            inner = Request("GET", part.get_payload().split()[1], request.headers, b"")
            try:
                reply = self.reply_to(inner)
            except ConnectionError:
                reply = Reply(503, {})
            text = reply.body.decode() if isinstance(reply.body, bytes) else json.dumps(reply.body)
            content_id = part["Content-ID"].replace("<", "<response-")
            body += f"--end\r\nContent-Type: application/http\r\nContent-ID: {content_id}\r\n\r\n"
            body += f"HTTP/1.1 {reply.status} Status\r\nContent-Type: application/json\r\n\r\n{text}\r\n"
        return Reply(200, f"{body}--end--".encode(), {"Content-Type": "multipart/mixed; boundary=end"})

    def drive(self, route, query, viewer):
        match route:
            case ["drives"]:
                joined = [
                    self.drive_resource(drive, viewer) for drive in self.shared_drives if self.sees(viewer, drive)
                ]
                return self.masked(query, "DriveList", self.paged(query, "drives", joined))
            case ["drives", drive_id]:
                drive = self.visible(drive_id, {"supportsAllDrives": "true"}, viewer)
                return self.masked(query, "Drive", self.drive_resource(drive, viewer))
            case ["about"]:
                return self.masked(query, "About", {"user": {"emailAddress": viewer, "permissionId": f"p-{viewer}"}})
            case ["changes", "startPageToken"]:
                return Reply(200, {"startPageToken": str(len(self.logs[self.log(query, viewer)]))})
            case ["changes"]:
                return self.masked(query, "ChangeList", self.changes(query, viewer))
            case ["files"]:
                page = self.paged(query, "files", self.search(query, viewer))
                return self.masked(
                    query, "FileList", page | {"files": [self.resource(n, viewer) for n in page["files"]]}
                )
            case ["files", "root"]:
                return Reply(
                    200, {"id": (self.root if viewer == OWNER else self.find(viewer) or self.add_top(viewer)).id}
                )
            case ["files", file_id] if query["alt"] == "media":
                node = self.visible(file_id, query, viewer)
                return drive_error(403, "fileNotDownloadable") if hasattr(node, "exports") else Reply(200, node.data)
            case ["files", file_id]:
                return self.masked(query, "File", self.resource(self.visible(file_id, query, viewer), viewer))
            case ["files", file_id, "export"]:
                data = self.visible(file_id, query | {"supportsAllDrives": "true"}, viewer).exports[query["mimeType"]]
                return (
                    Reply(200, data) if len(data) <= self.export_limit else drive_error(403, "exportSizeLimitExceeded")
                )
            case ["files", file_id, "permissions"]:
                if not self.may_share(viewer, node := self.visible(file_id, query, viewer)):
                    return drive_error(403, "insufficientFilePermissions")
                listed = list(self.permissions(node).values())
                return self.masked(query, "PermissionList", self.paged(query, "permissions", listed))

    def drive_resource(self, drive, viewer):
        can = {
            "canManageMembers": any(grant["role"] == "organizer" for grant in self.grants_to(viewer, drive)),
            "canShare": self.may_share(viewer, drive),
        }
        return {"id": drive.id, "name": drive.name, "capabilities": can} | drive.extra

    def masked(self, query, schema, value):
        mask = field_mask.parse(query["fields"])
        field_mask.check(mask, {"$ref": schema}, SCHEMAS)
        return Reply(200, field_mask.apply(mask, {"kind": SCHEMAS[schema]["properties"]["kind"]["default"]} | value))

    def paged(self, query, name, entries):
        page, token = self.page_at(entries, query.get("pageToken"), query)
        return {name: page, "nextPageToken": token}

    def page_at(self, entries, token, query):
        """Return a page of at most `pageSize` entries, and the next one's token or None. The second page is empty."""
        if token and token.startswith("e"):
            return [], token[1:]
        start = int(token or 0)
        end = start + min(self.page_size, int(query.get("pageSize", self.page_size)))
        return entries[start:end], None if end >= len(entries) else str(end) if token else f"e{end}"

    def log(self, query, viewer):
        return self.visible(query["driveId"], query, viewer) if "driveId" in query else USERS

    def visible(self, file_id, query, viewer):
        node = self.nodes.get(file_id)
        has_key = node and f"{file_id}/{node.extra.get('resourceKey')}" in query.get("keys", ())
        is_open = node and self.grants_to(viewer, node, by_link=has_key)
        if not (is_open and (self.owner(node) or query.get("supportsAllDrives") == "true")):
            raise drive_error(404, "notFound")
        return node

    def search(self, query, viewer):
        assert (query["corpora"] == "drive") == ("driveId" in query)
        assert query["includeItemsFromAllDrives"] == "true"
        parent, kind, shared_with_me = QUERY.fullmatch(query["q"]).groups()
        drive = self.log(query, viewer)

        def is_listed(node):
            in_corpus = node.top is drive if drive else self.owner(node) or not self.sees(viewer, node.top)
            is_wanted = node.parent and (node.is_folder or not kind) and not self.trashed.intersection(node.lineage())
            is_found = self.is_shared_with if shared_with_me else self.sees if parent or drive else self.is_in_corpus
            return in_corpus and is_wanted and is_found(viewer, node)

        nodes = self.visible(parent, query, viewer).children if parent else reversed(self.nodes.values())
        return list(filter(is_listed, nodes))

    def changes(self, query, viewer):
        log = self.log(query, viewer)
        start, _, token = query["pageToken"].partition("/")
        if not start.isdecimal() or int(start) > len(self.logs[log]):
            raise drive_error(400, "invalid")
        latest_last = list(dict.fromkeys(reversed(self.logs[log][int(start) :])))[::-1]
        page, token = self.page_at([n for n in latest_last if log or self.is_logged(viewer, n)], token, query)
        changes = [self.change(node, log, viewer) for node in page]
        if token:
            return {"changes": changes, "nextPageToken": f"{start}/{token}"}
        return {"changes": changes, "newStartPageToken": str(len(self.logs[log]))}

    def is_logged(self, viewer, node):
        """A user's log is silent about what they have never seen, such as the folders above what is shared."""
        if node.parent is None:
            return True
        return self.is_in_corpus(viewer, node) if self.sees(viewer, node) else (viewer, node) in self.shown

    def change(self, node, log=USERS, viewer=OWNER):
        if node.parent is None:
            return {"changeType": "drive", "driveId": node.id, "removed": not self.sees(viewer, node)}
        if not self.sees(viewer, node) or (log and node.top is not log):
            return {"changeType": "file", "fileId": node.id, "removed": True}
        return {"changeType": "file", "fileId": node.id, "removed": False, "file": self.resource(node, viewer)}


def connect_with(drive, **settings):
    return DriveConnector(
        DriveSettings(endpoint=drive.url, credentials_file=drive.credentials_file, **settings), Context()
    )
