"""An OpenID Connect provider that remembers who signed in, and can behave as Google, Entra, Okta or Keycloak does."""

import base64
import hashlib
import secrets
import time
from http.cookies import SimpleCookie
from urllib.parse import urlencode

from joserfc import jwt
from joserfc.jwk import ECKey, KeySet

from tests.support.server import Reply, Server

CLIENT_ID, CLIENT_SECRET = "docferry", "the-client-secret"
PROMPTS = {
    "google": {"none", "consent", "select_account"},
    "entra": {"none", "consent", "select_account", "login"},
    "okta": {"none", "consent", "login"},
    "keycloak": {"none", "consent", "login"},
}
FORM = (
    b'<h1>Who is there?</h1><form method="post"><input name="email" aria-label="Address"><button>Next</button></form>'
)


class OidcServer(Server):
    """Anyone can sign in by typing an address. `id_token` and `userinfo` override claims, and None leaves one out."""

    def __init__(self):
        super().__init__()
        self.kind = "keycloak"
        self.issuer = self.url.replace("127.0.0.1", "localhost")  # To a browser, another site than docferry's.
        self.metadata, self.id_token, self.userinfo = {}, {}, {}
        self._key = ECKey.generate_key(auto_kid=True)
        self._grants, self._access_tokens = {}, {}

    def settings(self):
        return {"issuer": self.issuer, "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "domains": "example.com"}

    def answer(self, request):
        match request.path:
            case "/.well-known/openid-configuration":
                return Reply(body=self._discovery(self.issuer))
            case "/common/v2.0/.well-known/openid-configuration" if self.kind == "entra":
                return Reply(body=self._discovery(f"{self.issuer}/{{tenantid}}/v2.0"))
            case "/keys":
                return Reply(body=KeySet([self._key]).as_dict(private=False))
            case "/authorize":
                return self._authorize(request)
            case "/token":
                return self._token(request)
            case "/userinfo":
                email = self._access_tokens[request.headers["Authorization"].removeprefix("Bearer ")]
                verified = {} if self.kind == "entra" else {"email_verified": True}
                return Reply(body=_present({"sub": _subject(email), "email": email} | verified | self.userinfo))
        return Reply(404)

    def _discovery(self, issuer):
        paths = {"authorization_endpoint": "authorize", "token_endpoint": "token"}
        paths |= {"userinfo_endpoint": "userinfo", "jwks_uri": "keys"}
        document = {"issuer": issuer, "id_token_signing_alg_values_supported": ["ES256"]}
        return _present(document | {key: f"{self.issuer}/{path}" for key, path in paths.items()} | self.metadata)

    def _authorize(self, request):
        asked = request.query

        def back(headers, **answer):
            location = f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}"
            return Reply(303, headers=headers | {"Location": location})

        prompts = set(asked.get("prompt", "").split())
        if not prompts <= PROMPTS[self.kind]:
            return back({}, error="invalid_request")
        remembered = SimpleCookie(request.headers.get("Cookie", "")).get("person")
        if request.method == "POST":
            email = request.form["email"]
        elif remembered and prompts.isdisjoint({"login", "select_account"}):
            email = remembered.value
        else:
            return Reply(body=FORM, headers={"Content-Type": "text/html", "Cache-Control": "no-store"})
        self._grants[code := secrets.token_urlsafe()] = (email, asked)
        return back({"Set-Cookie": SimpleCookie({"person": email}).output(header="")}, code=code)

    def _token(self, request):
        client_id, secret = base64.b64decode(request.headers["Authorization"].split()[1]).decode().split(":")
        if client_id != CLIENT_ID:
            return Reply(400, {"errorCode" if self.kind == "okta" else "error": "invalid_client"})
        if secret != CLIENT_SECRET:
            return Reply(401, {"error": "unauthorized_client" if self.kind == "keycloak" else "invalid_client"})
        email, asked = self._grants.pop(request.form["code"], (None, {}))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(request.form["code_verifier"].encode()).digest())
        expected = asked.get("code_challenge"), asked.get("redirect_uri")
        if (challenge.decode().rstrip("="), request.form["redirect_uri"]) != expected:
            return Reply(400, {"error": "invalid_grant"})
        now = int(time.time())
        claims = {"iss": self.issuer, "sub": _subject(email), "aud": CLIENT_ID, "iat": now, "exp": now + 300}
        claims |= {"nonce": asked["nonce"], "email": email} | {
            "google": {"email_verified": True, "hd": email.rpartition("@")[2]},
            "entra": {"xms_edov": "1"},
            "okta": {},
            "keycloak": {"email_verified": True},
        }[self.kind]
        id_token = jwt.encode({"alg": "ES256", "kid": self._key.kid}, _present(claims | self.id_token), self._key)
        self._access_tokens[access_token := secrets.token_urlsafe()] = email
        return Reply(body={"token_type": "Bearer", "access_token": access_token, "id_token": id_token})


def _subject(email):
    return hashlib.sha256(email.encode()).hexdigest()


def _present(claims):
    return {name: value for name, value in claims.items() if value is not None}
