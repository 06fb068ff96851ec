"""The OpenID Connect client: sends people to the provider, and learns their verified address from it."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.flask_client import FlaskIntegration, FlaskOAuth2App
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from connectors import Notice
from connectors.principals import is_email
from docferry.config.serve import OidcSettings, ServeSettings
from docferry.errors import ServiceError
from pipelines.causes import root_cause

CALLBACK_PATH = "/oidc/callback"
GOOGLE = "https://accounts.google.com"
TIMEOUT = 15
REQUIRED_METADATA = ("issuer", "authorization_endpoint", "token_endpoint", "jwks_uri")
VERIFICATION_CLAIMS = ("email_verified", "xms_edov")  # The second is Microsoft Entra's.
CLIENT_REFUSALS = ("invalid_client", "unauthorized_client")  # Keycloak gives the second for a wrong secret.
# Authlib lets the built-in ones escape when an answer has the wrong shape.
PROVIDER_ERRORS = (AuthlibBaseError, JoseError, requests.RequestException, LookupError, TypeError, ValueError)

Claims = Mapping[str, Any]


class UnverifiedEmail(Exception):
    """The provider knows the person, but does not vouch for their address."""


@dataclass(frozen=True)
class AuthorizationRequest:
    """The random values that tie the provider's answer to the browser that asked for it."""

    state: str = field(default_factory=partial(secrets.token_urlsafe, 16))
    nonce: str = field(default_factory=partial(secrets.token_urlsafe, 16))
    code_verifier: str = field(default_factory=partial(secrets.token_urlsafe, 32))


class Provider:
    """The configured provider. A method that cannot use it raises `ServiceError`, with the cause for the operator."""

    def __init__(self, settings: OidcSettings) -> None:
        self._settings = settings
        self._client: FlaskOAuth2App | None = None
        self.issuer = str(settings.issuer).rstrip("/")

    def authorization_url(self, request: AuthorizationRequest, redirect_uri: str, *, must_prompt: bool) -> str:
        """Where to send the browser. With `must_prompt`, the provider asks who is there even if it remembers."""
        # Google has no `login`, while Okta and Keycloak have no `select_account`.
        prompt = {"prompt": "select_account" if self.issuer == GOOGLE else "login"} if must_prompt else {}
        return str(self.discover().create_authorization_url(redirect_uri, **vars(request), **prompt)["url"])

    def verified_email(self, request: AuthorizationRequest, redirect_uri: str, code: str) -> str:
        """Exchange the code that the browser brought back for the person's address, in lower case."""
        client = self.discover()
        with _explained("The sign-in could not be completed", "Run `docferry check`, and see the provider's log."):
            token = client.fetch_access_token(redirect_uri, code=code, code_verifier=request.code_verifier)
            if not (id_token := client.parse_id_token(token, request.nonce)):
                raise ServiceError("The provider sent no ID token. Allow this client the scope `openid`.")
            # Okta's ID token has the address, but only its userinfo says whether that is verified.
            needs_userinfo = "email" not in id_token or id_token.keys().isdisjoint(VERIFICATION_CLAIMS)
            has_userinfo = "userinfo_endpoint" in client.server_metadata
            claims = client.userinfo(token=token) if needs_userinfo and has_userinfo else id_token
        email = _email(claims)
        if claims.get("sub") != id_token["sub"] or ("email" in id_token and _email(id_token) != email):
            raise UnverifiedEmail("the ID token and userinfo are about different accounts")
        if not _is_verified(claims):
            raise UnverifiedEmail(f"neither `email_verified` nor `xms_edov` is true for {email}")
        # Google goes on vouching for a private account's address after its holder has left the company.
        if self.issuer == GOOGLE and "hd" not in id_token:
            raise UnverifiedEmail(f"{email} is a personal Google account, not a Google Workspace one")
        return email

    def discover(self) -> FlaskOAuth2App:
        """Return a client for the provider, whose discovery document is read on the first call that succeeds."""
        if not self._client:
            client = FlaskOAuth2App(
                FlaskIntegration("provider"),
                client_id=self._settings.client_id,
                client_secret=self._settings.client_secret.get_secret_value(),
                client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "default_timeout": TIMEOUT},
            )
            client.server_metadata = _metadata(self.issuer)
            self._client = client
        return self._client


def redirect_uri(settings: ServeSettings, default_root: str) -> str:
    return str(settings.public_url or default_root).rstrip("/") + CALLBACK_PATH


def check(settings: ServeSettings) -> Iterator[str]:
    """Yield a line for each part of signing in that works, and raise at the first that does not."""
    assert settings.oidc is not None
    provider, callback = Provider(settings.oidc), redirect_uri(settings, settings.url)
    # First, since the provider asks for it before it gives out a client id.
    yield f"The redirect address to register with the provider is {callback}"
    if not settings.public_url:
        yield Notice("If people reach docferry by another address, set `serve.public_url` to it")
    client = provider.discover()
    with _explained("The provider's signing keys cannot be loaded"):
        KeySet.import_key_set(client.fetch_jwk_set())
    yield f"{provider.issuer} answers as that issuer, and its signing keys load"
    # No call only tests a secret, so send a made-up code, and see whether it is the client that is refused.
    with _explained("The provider's token endpoint cannot be used"):
        try:
            answer = client.fetch_access_token(callback, code="check", code_verifier=secrets.token_urlsafe(32))
            refusal = answer.get("errorCode")  # Where Okta puts it when the client id is unknown.
        except AuthlibBaseError as error:
            refusal = error.error
    if refusal in CLIENT_REFUSALS:
        raise ServiceError(
            f"The provider rejects our client ({refusal}). Correct `serve.oidc.client_id` and `client_secret`, "
            "and make sure that the secret has not expired."
        )
    yield "The provider does not reject the client id and secret. Sign in once to test the rest"


def _metadata(issuer: str) -> dict[str, Any]:
    """Fetch the discovery document, and make sure that it is this issuer's."""
    url = f"{issuer}/.well-known/openid-configuration"
    remedy = "Correct `serve.oidc.issuer`: docs/sign-in.md gives its form for each provider."
    try:
        response = requests.get(url, timeout=TIMEOUT)
        response.raise_for_status()
        metadata = response.json()
    except requests.HTTPError as error:
        status = error.response.status_code
        raise ServiceError(f"{url} answers HTTP {status}. {remedy if status < 500 else 'Try again later.'}") from error
    except requests.JSONDecodeError:
        metadata = None
    except requests.RequestException as error:
        raise ServiceError(
            f"Cannot reach {url} ({root_cause(error)}). Check the network and `serve.oidc.issuer`."
        ) from error
    if not (isinstance(metadata, dict) and all(isinstance(metadata.get(key), str) for key in REQUIRED_METADATA)):
        raise ServiceError(f"{url} is not an OpenID Connect discovery document. {remedy}")
    if "{tenantid}" in metadata["issuer"]:
        own = metadata["issuer"].replace("{tenantid}", "<tenant id>")
        raise ServiceError(f"{issuer} stands for every Microsoft tenant. Set `serve.oidc.issuer` to yours: {own}")
    if metadata["issuer"].rstrip("/") != issuer:
        raise ServiceError(f"The provider at {issuer} says that its issuer is {metadata['issuer']}. {remedy}")
    return metadata


@contextmanager
def _explained(failure: str, remedy: str = "Check the network and `serve.oidc.issuer`.") -> Iterator[None]:
    """Turn the libraries' errors into a `ServiceError` that repeats nothing of the request."""
    try:
        yield
    except PROVIDER_ERRORS as error:
        cause = getattr(error, "error", None) or root_cause(error)
        raise ServiceError(f"{failure} ({cause}). {remedy}") from error


def _email(claims: Claims) -> str:
    email = str(claims.get("email"))
    # Only ASCII, or lower case could make another person's address of it, as it would of a Kelvin sign.
    if not (email.isascii() and is_email(email.lower())):
        raise UnverifiedEmail("the provider sent no usable `email`")
    return email.lower()


def _is_verified(claims: Claims) -> bool:
    verdict = next((claims[name] for name in VERIFICATION_CLAIMS if name in claims), False)
    return str(verdict).lower() in ("true", "1")
