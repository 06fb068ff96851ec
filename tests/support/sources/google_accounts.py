"""The stand-in Google's tokens and directory."""

import json

from google.auth import jwt

from tests.support.keys import CERTIFICATE, PEM
from tests.support.server import Reply
from tests.support.sources.cloud import OWNER

ADMIN = "admin@example.com"
CUSTOMER = "C01example"
"""The id that stands for all users in the organisation when it is a group's member."""


def drive_error(status, reason, **headers):
    error = {"code": status, "message": reason, "errors": [{"domain": "global", "reason": reason}]}
    return Reply(status, {"error": error}, headers)


class Accounts:
    """The part of `DriveServer` that issues tokens and answers for the directory."""

    def __init__(self, folder):
        super().__init__()
        self.credentials_file = folder / "drive.json"
        self.revoked = False
        self.users = {ADMIN: {}}
        self.groups = {}
        self.without_drive = {}  # Drive's refusal for each such user.
        self.use_service_account()

    def settings(self):
        return {"type": "google_drive", "endpoint": self.url, "credentials_file": str(self.credentials_file)}

    def use_service_account(self, address=OWNER):
        self._save_credentials("service_account", client_email=address, private_key=PEM)

    def use_authorized_user(self, refresh_token="drive-refresh-secret"):
        self._save_credentials("authorized_user", client_id="id", client_secret="secret", refresh_token=refresh_token)

    def _save_credentials(self, kind, **fields):
        self.credentials_file.write_text(json.dumps({"type": kind, "token_uri": f"{self.url}/token", **fields}))

    def token(self, form):
        subject, scopes = None, "drive.readonly"
        if "assertion" in form:
            claims = jwt.decode(form["assertion"], certs=CERTIFICATE)
            subject, scopes = claims.get("sub"), claims["scope"]
        assert all(scope.endswith(".readonly") for scope in scopes.split())
        is_inactive = subject and self.users.get(subject, {"suspended": True}).get("suspended")
        if self.revoked or is_inactive or form.get("code", "the-code") != "the-code":
            return Reply(400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."})
        lasting = {"refresh_token": "drive-refresh-secret"} if "code_verifier" in form else {}
        return Reply(200, self.issue_token((subject or OWNER, scopes)) | lasting)

    def caller(self, request, scope):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        if not (grant := self.access_tokens.get(token)):
            raise drive_error(401, "authError")
        if scope not in grant[1]:
            raise drive_error(403, "insufficientPermissions")
        return grant[0]

    def directory(self, request, route):
        if self.caller(request, "admin.directory") != ADMIN:
            raise drive_error(403, "forbidden")
        users = [{"primaryEmail": email, "customerId": CUSTOMER} | facts for email, facts in self.users.items()]
        match route:
            case ["users"]:
                return self.paged(request.query, "users", users)
            case ["users", key]:
                if user := next(
                    (user for user in users if key in (user["primaryEmail"], *user.get("aliases", ()))), None
                ):
                    return user
                raise drive_error(*((404, "notFound") if key.endswith("@example.com") else (403, "forbidden")))
            case ["groups"]:
                return self.paged(
                    request.query, "groups", [{"email": group} for group in self.groups_of(request.query)]
                )

    def groups_of(self, query):
        """Return direct memberships, including other organisations' groups. Asking about such a group is refused."""
        assert ("userKey" in query) != ("customer" in query)
        member = query.get("userKey") or query.get("query", "").removeprefix("memberKey=")
        if member in self.groups and not member.endswith("@example.com"):
            raise drive_error(403, "forbidden")
        return [group for group, members in self.groups.items() if not member or member in members]
