"""The stand-in Dropbox's tokens, account and team."""

from tests.support.server import Reply
from tests.support.sources.cloud import OWNER

NAMES = dict.fromkeys(("given_name", "surname", "familiar_name", "display_name", "abbreviated_name"), "Name")
SCOPES = {"users": "account_info.read", "files/download": "files.content.read", "files": "files.metadata.read"}
SCOPES |= {"sharing": "sharing.read", "team/members": "members.read"}
TEAM_TOKEN = b'This function operates on a single account: use the "Dropbox-API-Select-User" HTTP header.'


def union(*tags):
    return {".tag": tags[0]} | ({tags[0]: union(*tags[1:])} if tags[1:] else {})


def route_error(*tags):
    return Reply(409, {"error_summary": "/".join(tags) + "/..", "error": union(*tags)})


class Accounts:
    """The part of `DropboxServer` that issues tokens and answers for the account and its team."""

    def __init__(self):
        super().__init__()
        self.root_namespace = self.home_namespace = "1001"
        self.home = "/"
        self.closed = []
        """The namespaces in the root of which the account is no member."""
        self.admin_sees_homes = True
        """Whether Select-Admin shows other members' folders in the root. The specification does not say."""
        self.missing_scope = None
        self.team = None
        """The overrides of each member's profile, by address. None makes the token a user's."""

    def settings(self):
        keys = {"app_key": "app-key", "app_secret": "dropbox-app-secret", "refresh_token": "dropbox-refresh-secret"}
        return {"type": "dropbox", "endpoint": self.url, **keys}

    def add_namespace(self, name, kind):
        top = self.add_top(name)
        top.namespace, top.kind, top.owner = str(9000 + next(self.counter)), kind, name
        return top

    def mount(self, path, kind, owner):
        """Make a folder a namespace inside another, as in a team space."""
        node = self.mkdir(path)
        node.namespace, node.kind, node.owner = str(9000 + next(self.counter)), kind, owner
        node.members[owner] = "owner"
        if owner != OWNER:
            self.closed.append(node)
        return node

    def namespaces(self):
        return [node for node in list(self.nodes.values()) if hasattr(node, "namespace")]

    def homes(self):
        """Return the other members' own folders that lie in the root."""
        return [node for node in self.closed if node.kind == "team_member_folder"]

    def token(self, form):
        if form["client_id"] != "app-key" or form.get("client_secret", "dropbox-app-secret") != "dropbox-app-secret":
            return Reply(400, {"error": "invalid_client: Invalid client_id or client_secret"})
        if form.get("code") == "the-code" and ("code_verifier" in form or "client_secret" in form):
            ids = {"account_id": "dbid:1", "uid": "1"}
            return Reply(200, self.issue_token() | ids | {"refresh_token": "dropbox-refresh-secret"})
        if form.get("refresh_token") != "dropbox-refresh-secret":
            return Reply(400, {"error": "invalid_grant", "error_description": "refresh token is invalid or revoked"})
        return Reply(200, self.issue_token())

    def authorize(self, request):
        route = request.path.removeprefix("/2/")
        if request.headers["Authorization"].removeprefix("Bearer ") not in self.access_tokens:
            raise Reply(401, {"error": union("expired_access_token")})
        if route.startswith("team/") and self.team is None:
            raise Reply(400, b"This API function requires a token for a whole team.")
        user, admin = (request.headers[f"Dropbox-API-Select-{role}"] for role in ("User", "Admin"))
        if self.team is not None and not route.startswith("team/") and not (user or admin):
            raise Reply(400, TEAM_TOKEN)
        if admin and route == "sharing/list_file_members/continue":
            raise Reply(400, b"This API function does not support Dropbox-API-Select-Admin.")
        if user and self.profile(user.removeprefix("dbmid:"))["status"] == union("suspended"):
            raise Reply(401, {"error": union("user_suspended")})
        scope = next((scope for start, scope in SCOPES.items() if route.startswith(start)), "team_info.read")
        if scope == self.missing_scope:
            raise Reply(401, {"error": union("missing_scope") | {"required_scope": scope}})

    def users_get_current_account(self, request):
        namespaces = {"root_namespace_id": self.root_namespace, "home_namespace_id": self.home_namespace}
        namespaces |= {"home_path": self.home} if self.home != "/" else {}
        for home in self.homes():
            if request.headers["Dropbox-API-Select-User"] == f"dbmid:{home.owner}":
                namespaces |= {"home_namespace_id": home.namespace, "home_path": home.path}
        return {
            "account_id": "dbid:".ljust(40, "0"),
            "name": NAMES,
            "email": OWNER,
            "email_verified": True,
            "disabled": False,
            "locale": "en",
            "referral_link": "",
            "is_paired": False,
            "account_type": union("business"),
            "root_info": union("user") | namespaces,
        }

    def profile(self, email):
        member_id = self.team.get(email, {}).get("team_member_id", f"dbmid:{email}")
        folders = (node for node in self.namespaces() if node.kind == "team_member_folder")
        folder_id = next((node.namespace for node in folders if f"dbmid:{node.owner}" == member_id), None)
        return {
            "team_member_id": member_id,
            "email": email,
            "email_verified": True,
            "status": union("active"),
            "name": NAMES,
            "membership_type": union("full"),
            "groups": [],
            "member_folder_id": folder_id or email.encode().hex(),
            "root_folder_id": "1",
        } | self.team.get(email, {})

    def team_token_get_authenticated_admin(self, request):
        return {"admin_profile": self.profile(OWNER)}

    def team_members_get_info_v2(self, request, members):
        (email,) = (member["email"] for member in members)
        if email not in {OWNER, *self.team}:
            return {"members_info": [{".tag": "id_not_found", "id_not_found": email}]}
        return {"members_info": [union("member_info") | {"profile": self.profile(email)}]}

    def team_members_list_v2(self, request, **_):
        return {"members": [{"profile": self.profile(email)} for email in self.team], "cursor": "c", "has_more": False}

    def team_namespaces_list(self, request, **_):
        return self.team_namespaces_list_continue(request) | {"has_more": True}  # So that each comes twice.

    def team_namespaces_list_continue(self, request, **_):
        namespaces = [
            {"name": node.name, "namespace_id": node.namespace, "namespace_type": union(node.kind), "quota_limit": 0}
            | ({"team_member_id": f"dbmid:{node.owner}"} if node.kind == "team_member_folder" else {})
            for node in self.namespaces()
        ]
        return {"namespaces": namespaces, "cursor": "c", "has_more": False}
