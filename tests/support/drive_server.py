"""A stand-in for Google Drive, written from its discovery document and guides.

It logs as little as Drive is allowed to: a change to a folder says nothing about what is below it.
"""

import hashlib
import json
import re
from functools import cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt
from googleapiclient.discovery_cache import get_static_doc

from tests.support import field_mask
from tests.support.cloud import Cloud, Node
from tests.support.server import Reply

NATIVE = "application/vnd.google-apps."
SCHEMAS = json.loads(get_static_doc("drive", "v3"))["schemas"]


def drive_error(status, reason, **headers):
    error = {"code": status, "message": reason, "errors": [{"domain": "global", "reason": reason}]}
    return Reply(status, {"error": error}, headers)


@cache
def key_pair():
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private.decode(), key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)


class DriveServer(Cloud):
    def __init__(self, folder):
        super().__init__()
        self.credentials_file = folder / "drive.json"
        self.shared_drives = []
        self.logs = {self.root: []}
        self.trashed = set()
        self.revoked = False
        self.use_service_account()

    def settings(self):
        return {"type": "google_drive", "endpoint": self.url, "credentials_file": str(self.credentials_file)}

    def use_service_account(self):
        self._save_credentials("service_account", client_email="robot@example.com", private_key=key_pair()[0])

    def use_authorized_user(self, refresh_token="drive-refresh-secret"):
        self._save_credentials("authorized_user", client_id="id", client_secret="secret", refresh_token=refresh_token)

    def _save_credentials(self, kind, **fields):
        self.credentials_file.write_text(json.dumps({"type": kind, "token_uri": f"{self.url}/token", **fields}))

    def is_download(self, request):
        return request.query.get("alt") == "media"

    def is_listing(self, request):
        return request.path in ("/drive/v3/files", "/drive/v3/changes")

    def tops(self):
        return [*self.root.children, *self.shared_drives]

    def join(self, name):
        drive = next((top for top in self.logs if top.name == name), None) or Node(self.new_id(), name, None, None)
        self.nodes[drive.id] = drive
        self.shared_drives.append(drive)
        self.logs.setdefault(drive, [])
        self.logs[self.root].append(drive)

    def leave(self, name):
        self.shared_drives.remove(drive := self.find(name))
        self.logs[self.root].append(drive)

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
        for top in {node.lineage()[-1], old_top} - {None}:
            self.logs[top].append(node)

    def resource(self, node):
        top = node.lineage()[-1]
        file = {
            "id": node.id,
            "name": node.name if node.parent else "Drive",
            "mimeType": NATIVE + "folder" if node.is_folder else "application/x-as-uploaded",
            "parents": node.parent and [node.parent.id],
            "driveId": None if top is self.root else top.id,
            "trashed": bool(self.trashed.intersection(node.lineage())),
            "createdTime": "2020-02-02T02:02:02.000Z",
            "modifiedTime": node.modified,
            "webViewLink": f"https://drive.google.com/file/d/{node.id}/view",
            "owners": [{"emailAddress": "owner@example.com"}] if top is self.root else None,
            "lastModifyingUser": {"displayName": "An editor"},
            "capabilities": {"canDownload": True},
        }
        if not node.is_folder:
            file |= {"size": str(len(node.data)), "md5Checksum": hashlib.md5(node.data).hexdigest()}
        return file | node.extra

    def answer(self, request):
        if request.path == "/token":
            return self.token(request.form)
        if request.headers["Authorization"].removeprefix("Bearer ") not in self.access_tokens:
            return drive_error(401, "authError")
        query = request.query
        match request.path.removeprefix("/drive/v3/").split("/"):
            case ["drives"]:
                drives = [{"id": drive.id, "name": drive.name} for drive in self.shared_drives]
                return self.masked(query, "DriveList", self.paged(query, "drives", drives))
            case ["changes", "startPageToken"]:
                return Reply(200, {"startPageToken": str(len(self.logs[self.top(query)]))})
            case ["changes"]:
                return self.masked(query, "ChangeList", self.changes(query))
            case ["files"]:
                return self.masked(query, "FileList", self.paged(query, "files", self.search(query), self.resource))
            case ["files", file_id] if query["alt"] == "media":
                node = self.visible(file_id, query)
                return drive_error(403, "fileNotDownloadable") if hasattr(node, "exports") else Reply(200, node.data)
            case ["files", file_id]:
                return self.masked(query, "File", self.resource(self.visible(file_id, query)))
            case ["files", file_id, "export"]:
                return Reply(200, self.visible(file_id, {"supportsAllDrives": "true"}).exports[query["mimeType"]])

    def token(self, form):
        if "assertion" in form:
            claims = jwt.decode(form["assertion"], certs=key_pair()[1])
            assert claims["scope"].endswith(".readonly")
        if self.revoked:
            return Reply(400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."})
        return Reply(200, self.issue_token())

    def masked(self, query, schema, value):
        mask = field_mask.parse(query["fields"])
        field_mask.check(mask, {"$ref": schema}, SCHEMAS)
        return Reply(200, field_mask.apply(mask, value))

    def paged(self, query, name, entries, describe=lambda entry: entry):
        number = int(query.get("pageToken", 0))
        page, has_more = self.page(entries, number)
        return {name: list(map(describe, page)), "nextPageToken": str(number + 1) if has_more else None}

    def top(self, query):
        if "driveId" not in query:
            return self.root
        if self.nodes.get(query["driveId"]) not in self.shared_drives or query.get("supportsAllDrives") != "true":
            raise drive_error(404, "notFound")
        return self.nodes[query["driveId"]]

    def visible(self, file_id, query):
        if not (node := self.nodes.get(file_id)):
            raise drive_error(404, "notFound")
        top = node.lineage()[-1]
        self.top(query | ({} if top is self.root else {"driveId": top.id}))
        return node

    def search(self, query):
        assert (query["corpora"] == "drive") == ("driveId" in query)
        assert "driveId" not in query or query["includeItemsFromAllDrives"] == "true"
        parent = re.fullmatch(r"trashed = false(?: and '(\w+)' in parents)?", query["q"])[1]
        nodes = self.visible(parent, query).children if parent else self.top(query).subtree()[:0:-1]
        in_corpus = (node for node in nodes if node.lineage()[-1] is self.top(query))
        return [node for node in in_corpus if not self.trashed.intersection(node.lineage())]

    def changes(self, query):
        top = self.top(query)
        start, _, number = query["pageToken"].partition("/")
        if not start.isdecimal() or int(start) > len(self.logs[top]):
            raise drive_error(400, "invalid")
        latest_last = list(dict.fromkeys(reversed(self.logs[top][int(start) :])))[::-1]
        page, has_more = self.page(latest_last, int(number or 0))
        changes = [self.change(node, top) for node in page]
        if has_more:
            return {"changes": changes, "nextPageToken": f"{start}/{int(number or 0) + 1}"}
        return {"changes": changes, "newStartPageToken": str(len(self.logs[top]))}

    def change(self, node, top):
        if node.parent is None:
            return {"changeType": "drive", "driveId": node.id, "removed": node not in self.shared_drives}
        if node.id not in self.nodes or node.lineage()[-1] is not top:
            return {"changeType": "file", "fileId": node.id, "removed": True}
        return {"changeType": "file", "fileId": node.id, "removed": False, "file": self.resource(node)}
