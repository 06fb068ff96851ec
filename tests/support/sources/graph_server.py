"""A stand-in for Entra ID's sign-in, Microsoft Graph and SharePoint's own API, written from Microsoft's reference.

It behaves as badly as they are known to: see the comments.
"""

import base64
import json
import re
import secrets
from collections import defaultdict
from urllib.parse import quote, unquote, urlencode

import jwt

from tests.support.keys import CERTIFICATE, PEM, RSA
from tests.support.server import Reply, Request, Server
from tests.support.sources.microsoft_tenant import HOST, TENANT, Tenant, object_id

CLIENT_ID, SECRET, GRAPH = "the-app", "the~secret", "graph.microsoft.com"
SHARING = {"deltashowremovedasdeleted", "deltatraversepermissiongaps", "deltashowsharingchanges"}


def graph_error(status, code, **headers):
    return Reply(status, {"error": {"code": code, "message": "Refused."}}, headers)


def throttled(seconds=0, status=429):
    return graph_error(status, "activityLimitReached", **{"Retry-After": str(seconds)})


def quick_xor_hash(data):
    ring = 0
    for position, byte in enumerate(data[:100_000]):
        shifted = byte << (11 * position % 160)
        ring ^= (shifted | shifted >> 160) & (2**160 - 1)
    return base64.b64encode((ring ^ len(data) << 96).to_bytes(20, "little")).decode()


class DownloadHost(Server):
    """Each of its addresses works once, must come as it was given, and takes no token."""

    def __init__(self):
        super().__init__()
        self.files = {}

    def answer(self, request):
        if "Authorization" in request.headers or request.target not in self.files:
            return Reply(401)
        return Reply(200, self.files.pop(request.target))


class GraphServer(Tenant):
    def __init__(self, folder):
        super().__init__()
        self.certificate_file = folder / "app.pem"
        self.certificate_file.write_text(PEM + CERTIFICATE)
        self.download_host = DownloadHost()
        self.roles = {"Sites.FullControl.All", "User.Read.All", "GroupMember.Read.All"}
        self.units = 0
        """What the requests have cost of the app's quota."""
        self.drive_status = {}
        self._logs, self._epochs, self._listings = defaultdict(list), defaultdict(int), {}

    def settings(self):
        app = {"tenant_id": TENANT, "client_id": CLIENT_ID, "certificate_file": str(self.certificate_file)}
        return {"type": "microsoft_365", **app, "endpoint": self.url}

    def close(self):
        self.download_host.close()
        super().close()

    def is_download(self, request):
        return request.path.endswith("/content")

    def is_listing(self, request):
        return request.path.endswith(("/delta", "/children", "/$batch", "/getAllSites"))

    def expire_feed(self, library):
        self._epochs[self.find(library)] += 1

    def announce(self, node, old_path=None, old_top=None):
        """Nothing is said of a folder's descendants."""
        if node.parent.parent:
            self._logs[_drive(node)].append((node.id, False))
            node.extra["eTag"] = f'"{{{node.id}}},{next(self.counter)}"'

    def announce_sharing(self, node):
        if node is not _drive(node):  # A library's own permissions change in silence.
            self._logs[_drive(node)].append((node.id, True))

    def move(self, path, to):
        """Into another library, everything gets a new id and inherits there."""
        if path.split("/")[:3] == to.split("/")[:3]:
            return super().move(path, to)
        for node in self.find(path).subtree():
            self.create(to + node.path.removeprefix(path), node.data)
        return self.delete(path)

    def restore(self, node):
        node.parent.children.append(node)
        self.nodes |= {one.id: one for one in node.subtree()}
        self.announce(node)

    def answer(self, request):
        if request.path.startswith(f"/{TENANT}/"):
            return Reply(200, self._sign_in(request))
        audience, has_certificate = self.access_tokens.get(request.headers["Authorization"].split()[1], (None, False))
        if "/_api/" in request.path:
            return Reply(200, self._sharepoint(request)) if audience == HOST and has_certificate else Reply(401)
        if audience != GRAPH:
            return graph_error(401, "InvalidAuthenticationToken")
        if request.path == "/v1.0/$batch":
            if len(parts := json.loads(request.body)["requests"]) > 20:
                return graph_error(400, "BadRequest")
            return Reply(200, {"responses": [self._part_of_batch(part, request.headers) for part in reversed(parts)]})
        return self._graph(request)

    def _sign_in(self, request):
        authority = f"https://login.microsoftonline.com/{TENANT}"
        if request.path.endswith("openid-configuration"):
            endpoints = {f"{name}_endpoint": f"{authority}/oauth2/v2.0/{name}" for name in ("token", "authorization")}
            return endpoints | {"issuer": f"{authority}/v2.0"}
        form = request.form
        if assertion := form.get("client_assertion"):
            jwt.decode(
                assertion,
                RSA.public_key(),
                ["RS256", "PS256"],
                options={"verify_aud": False, "verify_iat": False, "verify_exp": False},
            )
        if form["client_id"] != CLIENT_ID or not (assertion or form.get("client_secret") == SECRET):
            code = 7000215 if form["client_id"] == CLIENT_ID else 700016
            raise Reply(401, {"error": "invalid_client", "error_codes": [code]})
        token = jwt.encode({"roles": sorted(self.roles), "jti": secrets.token_hex(8)}, "k" * 32)
        self.access_tokens[token] = form["scope"].split("/")[2], bool(assertion)
        return {"access_token": token, "token_type": "Bearer", "expires_in": 3599}

    def _part_of_batch(self, part, headers):
        """Each has its own status inside a 200. A test's faults apply to it, but it is no request of its own."""
        reply = self.reply_to(Request("GET", f"/v1.0{part['url']}", headers, b""))
        return {"id": part["id"], "status": reply.status, "headers": reply.headers, "body": reply.body or None}

    def _graph(self, request):
        routes = {
            r"/sites/getAllSites": (2, self._all_sites),
            r"/sites/root": (1, lambda _: {"id": HOST}),
            rf"/sites/{HOST}:(/.+)": (1, self._site_at),
            r"/sites/([^/]+)/(sites|drives)": (2, self._in_site),
            r"/drives/([^/]+)/root/delta": (1 if "token" in request.query else 2, self._delta),
            r"/drives/([^/]+)/(?:root|items/([^/]+))": (1, lambda _, *ids: self._entry(self._node(*ids))),
            r"/drives/([^/]+)/items/([^/]+)/children": (2, self._children),
            r"/drives/([^/]+)/items/([^/]+)/permissions": (5, self._permissions),
            r"/drives/([^/]+)/items/([^/]+)/content": (1, self._content),
            r"/users/([^/]+)/drive": (1, self._onedrive),
            r"/users(?:/([^/]+)(/transitiveMemberOf)?)?": (0, self._users),
            r"/groups/([^/]+)/owners": (0, self._owners),
        }
        for pattern, (units, route) in routes.items():
            if found := re.fullmatch(f"/v1.0{pattern}", unquote(request.path)):
                self.units += units
                return answer if isinstance(answer := route(request, *found.groups()), Reply) else Reply(200, answer)
        return graph_error(400, "invalidRequest")

    def _paged(self, request, entries, link="@odata.nextLink", host=GRAPH):
        values, has_more = self.page(entries, number := int(request.query.get("page", 0)))
        following = f"https://{host}{request.path}?{urlencode(request.query | {'page': number + 1})}"
        return {"value": values} | ({link: following} if has_more else {})

    def _all_sites(self, request):
        if "Sites.Selected" in self.roles:
            return graph_error(403, "accessDenied")
        container = {"id": "loop", "webUrl": f"https://{HOST}/contentstorage/CSP_1"}
        return self._paged(request, [container, *(_site(one) for one in self.sites.values() if not one.parent)])

    def _site_at(self, request, path):
        return _site(self._open_site(lambda site: site.path == path.lower()))

    def _in_site(self, request, site_id, what):
        site = self._open_site(lambda one: one.id == site_id)
        if what == "sites":
            return self._paged(request, [_site(one) for one in self.sites.values() if one.parent is site])
        return self._paged(request, list(map(self._drive, self.find(f"/{site.name}").children)))

    def _open_site(self, is_wanted):
        if not (site := next(filter(is_wanted, self.sites.values()), None)):
            raise graph_error(404, "itemNotFound")
        if site.status != 200:
            raise graph_error(site.status, "accessDenied" if site.status == 403 else "notAllowed")
        return site

    def _drive(self, library):
        url = f"https://{HOST}{self.sites[library.top.name].path}/{quote(library.name)}"
        return {"id": f"b!{library.id}", "name": library.name, "webUrl": url}

    def _onedrive(self, request, email):
        self._open_site(lambda site: site.name == email)
        return self._drive(self.find(f"/{email}").children[0])

    def _node(self, drive_id, item_id=None):
        library = self.nodes.get(drive_id.removeprefix("b!"))
        if not (library and (node := self.nodes.get(item_id or library.id)) and _drive(node) is library):
            raise graph_error(404, "itemNotFound")
        self._open_site(lambda site: site.name == library.top.name)
        if status := self.drive_status.get(library.path):
            raise graph_error(status, "notAllowed")
        return node

    def _entry(self, node, *, is_hierarchical=False):
        """It has no path and no cTag. Outside a hierarchical feed, all below a shared item has `shared` too."""
        entry = {"id": node.id, "name": node.name, "size": len(node.data or b""), "lastModifiedDateTime": node.modified}
        if node is _drive(node):
            return entry | {"name": "root", "root": {}, "folder": {}, "shared": {}, "parentReference": {}}
        entry["parentReference"] = {"driveId": f"b!{_drive(node).id}", "id": node.parent.id}
        entry |= {"folder": {}} if node.is_folder else {"file": {"hashes": {"quickXorHash": quick_xor_hash(node.data)}}}
        is_shared = node.restricted if is_hierarchical else any(one.restricted for one in node.lineage()[:-2])
        entry |= ({"shared": {}} if is_shared else {}) | node.extra
        return {
            key: value for key, value in entry.items() if value is not None and key not in ("served", "permissions")
        }

    def _delta(self, request, drive_id):
        library, token = self._node(drive_id), request.query.get("token")
        if not (listing := request.query.get("listing")):
            self._listings[listing := secrets.token_hex(4)] = self._begin_listing(request, library, token)
        entries, epoch, position = self._listings[listing]
        if epoch != self._epochs[library]:
            return graph_error(410, "resyncChangesApplyDifferences")
        request.target += f"{'&' if '?' in request.target else '?'}listing={listing}"
        if "@odata.nextLink" in (page := self._paged(request, entries)):
            return page
        return page | {"@odata.deltaLink": f"https://{GRAPH}{request.path}?token={epoch}.{position}"}

    def _begin_listing(self, request, library, token):
        """Children come before their parents, ids repeat, and a change brings its unchanged ancestors."""
        preferences, log = set(re.findall(r"\w+", request.headers["Prefer"] or "")), self._logs[library]
        epoch, start = (self._epochs[library], len(log)) if token in (None, "latest") else map(int, token.split("."))
        changes = log[start:] if token else [(node.id, False) for node in reversed(library.subtree())]
        entries, is_hierarchical = [], "hierarchicalsharing" in preferences
        for number, (node_id, is_sharing) in enumerate(changes):
            if not (node := self.nodes.get(node_id)):
                entries.append({"id": node_id, "deleted": {"state": "deleted"}, "parentReference": {}})
            elif not is_sharing or preferences >= SHARING:
                mark = {"@microsoft.graph.sharedChanged": "True"} if is_sharing and number % 2 else {}
                nodes = node.lineage()[:-1] if token else [node]
                entries += (self._entry(one, is_hierarchical=is_hierarchical) | mark for one in nodes)
        return entries, epoch, len(log)

    def _children(self, request, *ids):
        return self._paged(request, list(map(self._entry, self._node(*ids).children)))

    def _permissions(self, request, *ids):
        """An app that is not an owner is given a shorter list, and no error."""
        sees_all = self.roles & {"Sites.FullControl.All", "Sites.Selected"}
        return self._paged(request, self.permissions(self._node(*ids))[: None if sees_all else 1])

    def _content(self, request, *ids):
        if (node := self._node(*ids)).extra.get("served") == "malware":
            return graph_error(403, "malwareDetected")
        target = f"/download.aspx?tempauth=v1.{secrets.token_hex(8)}%7E%2Fa"
        self.download_host.files[target] = node.extra.get("served", node.data)
        return Reply(302, headers={"Location": self.download_host.url + target})

    def _users(self, request, key, wants_groups):
        if "User.Read.All" not in self.roles:
            return graph_error(403, "Authorization_RequestDenied")
        if not key:
            query = request.query.get("$filter", "").lower()
            having = (one for one in self.users.values() if query == f"mail eq '{one['mail']}'")
            return self._paged(request, list(having if query else self.users.values()))
        for email, user in self.users.items():
            if key.lower() in (user["id"], user["userPrincipalName"].lower()):
                groups = [{"id": object_id(name)} for name in self.groups_of(email)]
                return self._paged(request, groups) if wants_groups else user
        return graph_error(404, "Request_ResourceNotFound")

    def _owners(self, request, group_id):
        if not (group := next((one for name, one in self.groups.items() if object_id(name) == group_id), None)):
            return graph_error(404, "Request_ResourceNotFound")
        return self._paged(request, [{"id": object_id(email)} for email in sorted(group.owners)])

    def _sharepoint(self, request):
        path, _, address = request.path.partition("/_api/")
        site = self._open_site(lambda one: one.path == path)
        number = re.fullmatch(r"web/sitegroups/getbyid\((\d+)\)/users", address)
        assert number or (address, request.query["$filter"]) == ("web/siteusers", "IsSiteAdmin eq true")
        if (members := site.groups.get(int(number[1])) if number else site.administrators) is None:
            raise Reply(404, {"odata.error": {}})
        users = [
            {"LoginName": self.login_name(one), "PrincipalType": 1 if "@" in one else 4} for one in sorted(members)
        ]
        if "AadObjectId" in request.query.get("$select", ""):
            users = [
                user | {"AadObjectId": {"NameId": object_id(one)}}
                for user, one in zip(users, sorted(members), strict=True)
            ]
        return self._paged(request, users, "odata.nextLink", HOST)


def _drive(node):
    return node.lineage()[-2]


def _site(site):
    return {
        "id": site.id,
        "displayName": site.name,
        "webUrl": f"https://{HOST}{site.path}",
        "isPersonalSite": site.is_personal,
    }
