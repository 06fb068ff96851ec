"""Signing in: the operator by token, and everyone else by OpenID Connect."""

import re
from collections.abc import Mapping
from typing import Any

import requests
import structlog
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.flask_client import OAuth
from flask import Blueprint, Flask, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from joserfc.errors import JoseError

from docferry.serve.settings import ServeSettings
from docferry.serve.visitors import Visitor, Visitors
from sync.settings import EMAIL

log = structlog.get_logger()

GOOGLE = "accounts.google.com"
PROVIDER_FAULTS = (AuthlibBaseError, JoseError, requests.RequestException, RuntimeError, KeyError, ValueError)
PROVIDER_TIMEOUT = 15
LONGEST_RETURN = 1500  # It travels in the cookie.


def sign_in_page(settings: ServeSettings, back_to: str, problem: str | None = None) -> ResponseReturnValue:
    page = render_template("sign_in.html", has_oidc=bool(settings.oidc), back_to=back_to, problem=problem)
    return page, 401, {"WWW-Authenticate": "Bearer"}


def routes(app: Flask, settings: ServeSettings, visitors: Visitors) -> Blueprint:
    blueprint = Blueprint("sign_in", __name__)

    @blueprint.get("/sign-in")
    def form() -> ResponseReturnValue:
        return render_template("sign_in.html", has_oidc=bool(settings.oidc), back_to=_back_to())

    @blueprint.post("/sign-in")
    def with_token() -> ResponseReturnValue:
        if not visitors.is_operators(request.form.get("token", "").strip()):
            log.warning("A sign-in was refused", cause="it is not the operator's token", address=request.remote_addr)
            return sign_in_page(settings, _back_to(), "That is not the operator's token.")
        visitors.sign_in(Visitor(None))
        log.info("Signed in", who="the operator", address=request.remote_addr)
        return redirect(_back_to(), 303)

    @blueprint.post("/sign-out")
    def sign_out() -> ResponseReturnValue:
        session.clear()
        return redirect(url_for(".form"), 303)

    if not (oidc := settings.oidc):
        return blueprint
    provider = OAuth(app).register(
        "provider",
        client_id=oidc.client_id,
        client_secret=oidc.client_secret.get_secret_value(),
        server_metadata_url=f"{str(oidc.issuer).rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "default_timeout": PROVIDER_TIMEOUT},
    )

    def refuse(cause: str, **facts: object) -> ResponseReturnValue:
        log.warning("A sign-in was refused", cause=cause, address=request.remote_addr, **facts)
        return sign_in_page(settings, session.get("back_to") or _back_to(), cause)

    @blueprint.get("/oidc/start")
    def start() -> ResponseReturnValue:
        session.clear()  # Each try that was given up would stay in the cookie.
        session["back_to"] = _back_to()
        callback = f"{str(settings.public_url or request.root_url).rstrip('/')}/oidc/callback"
        try:
            answer: ResponseReturnValue = provider.authorize_redirect(callback)
        except PROVIDER_FAULTS as error:
            return refuse("The sign-in service does not answer. Try again in a moment.", error=type(error).__name__)
        return answer

    @blueprint.get("/oidc/callback")
    def callback() -> ResponseReturnValue:
        try:
            token = provider.authorize_access_token()
            claims = token["userinfo"]
            if "email" not in claims and (more := provider.userinfo(token=token))["sub"] == claims["sub"]:
                claims = {**more, **claims}
        except PROVIDER_FAULTS as error:
            return refuse(
                "The sign-in did not go through. Try again.", error=getattr(error, "error", type(error).__name__)
            )
        email = str(claims.get("email", "")).lower()
        if not (re.fullmatch(EMAIL, email) and _is_verified(claims)):
            return refuse("Your account has no verified address.", who=email)
        if not visitors.admits(email):
            return refuse(f"{email} is not an address of this organisation.", who=email)
        back_to = session.get("back_to") or url_for("pages.search")
        visitors.sign_in(Visitor(email))
        log.info("Signed in", who=email, address=request.remote_addr)
        return redirect(back_to, 303)

    return blueprint


def _is_verified(claims: Mapping[str, Any]) -> bool:
    # Lower case must not make another person's address of it, as it would of a Kelvin sign.
    if not str(claims.get("email")).isascii():
        return False
    # Google goes on vouching for a private account's address after its holder has left the company.
    if str(claims.get("iss")).removeprefix("https://") == GOOGLE and "hd" not in claims:
        return False
    # Microsoft Entra has a claim of its own for this.
    return str(claims.get("email_verified", claims.get("xms_edov"))).lower() == "true"


def _back_to() -> str:
    """A page of ours, so that no link can send someone elsewhere by way of signing in."""
    wanted = request.values.get("next", "")
    is_ours = re.fullmatch(r"/(?![/\\])[!-~]*", wanted) and len(wanted) < LONGEST_RETURN
    return wanted if is_ours else url_for("pages.search")
