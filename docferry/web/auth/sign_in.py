"""The routes for signing in and out: the operator by token, and everyone else by OpenID Connect."""

import re

import structlog
from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from docferry.app.users import User
from docferry.config.serve import ServeSettings
from docferry.errors import ServiceError
from docferry.web.auth import oidc_cookies
from docferry.web.auth.authenticator import Authenticator
from docferry.web.auth.oidc import CALLBACK_PATH, AuthorizationRequest, Provider, UnverifiedEmail, redirect_uri
from pipelines.index import ClusterError

log = structlog.get_logger()

MAX_BACK_TO_LENGTH = 1500  # It travels in a cookie.
MAX_LOGGED_ERROR_LENGTH = 300
ASK_OPERATOR = "ask whoever runs this service"


def sign_in_page(
    settings: ServeSettings, back_to: str, problem: str | None = None, *, is_account_refused: bool = False
) -> ResponseReturnValue:
    page = render_template(
        "sign_in.html",
        has_oidc=bool(settings.oidc),
        back_to=back_to,
        problem=problem,
        is_account_refused=is_account_refused,
    )
    return page, 401, {"WWW-Authenticate": "Bearer"}


def routes(settings: ServeSettings, authenticator: Authenticator) -> Blueprint:
    blueprint = Blueprint("sign_in", __name__)

    def refuse(back_to: str, problem: str, *, cause: str, is_account_refused: bool = False) -> ResponseReturnValue:
        """`problem` is for the person, and `cause` for the log."""
        log.warning("A sign-in was refused", cause=cause, address=request.remote_addr)
        if is_account_refused:
            oidc_cookies.require_prompt()  # Or the provider would send the same account straight back.
        return sign_in_page(settings, back_to, problem, is_account_refused=is_account_refused)

    def admit(user: User, back_to: str) -> ResponseReturnValue:
        authenticator.sign_in(user)
        log.info("Signed in", who=user.email or "the operator", address=request.remote_addr)
        return redirect(back_to, 303)

    @blueprint.get("/sign-in")
    def form() -> ResponseReturnValue:
        return render_template("sign_in.html", has_oidc=bool(settings.oidc), back_to=_back_to())

    @blueprint.post("/sign-in")
    def with_token() -> ResponseReturnValue:
        if not authenticator.is_operator_token(request.form.get("token", "").strip()):
            return refuse(_back_to(), "That is not the operator's token.", cause="it is not the operator's token")
        return admit(User(None), _back_to())

    @blueprint.post("/sign-out")
    def sign_out() -> ResponseReturnValue:
        oidc_cookies.require_prompt()
        oidc_cookies.clear_pending()  # A tab that still waits at the provider would get in without a prompt.
        try:
            authenticator.sign_out()
        except ClusterError as error:
            log.error("A sign-out could not be recorded", cause=str(error))
            return render_template("sign_out.html"), 503
        return redirect(url_for(".form"), 303)

    if not (oidc := settings.oidc):
        return blueprint
    provider = Provider(oidc)
    use_work_account = f"Use your account at {' or '.join(oidc.domains)}, or {ASK_OPERATOR}."

    @blueprint.get("/oidc/start")
    def start() -> ResponseReturnValue:
        authorization, callback_url = AuthorizationRequest(), redirect_uri(settings, request.root_url)
        try:
            url = provider.authorization_url(authorization, callback_url, must_prompt=oidc_cookies.must_prompt())
        except ServiceError as error:
            problem = f"The sign-in service does not answer. Try again in a moment, or {ASK_OPERATOR}."
            return refuse(_back_to(), problem, cause=str(error))
        oidc_cookies.save_pending(authorization, _back_to())
        return redirect(url)

    @blueprint.get(CALLBACK_PATH)
    def callback() -> ResponseReturnValue:
        if not (pending := oidc_cookies.pop_pending(request.args.get("state", ""))):
            if authenticator.current():  # They went Back to the provider's page, or left a tab there for long.
                return redirect(url_for("pages.search"), 303)
            problem = "That sign-in has expired, or this browser does not keep cookies. Try again."
            return refuse(url_for("pages.search"), problem, cause="this browser has no such sign-in under way")
        authorization, back_to = pending

        def refuse_account(problem: str, cause: str) -> ResponseReturnValue:
            return refuse(back_to, f"{problem} {use_work_account}", cause=cause, is_account_refused=True)

        if "code" not in request.args:
            answer = f"{request.args.get('error')}: {request.args.get('error_description')}"[:MAX_LOGGED_ERROR_LENGTH]
            return refuse_account("The sign-in service did not let you in.", f"the provider answered {answer}")
        try:
            email = provider.verified_email(
                authorization, redirect_uri(settings, request.root_url), request.args["code"]
            )
        except ServiceError as error:
            return refuse(back_to, f"The sign-in did not go through. Try again, or {ASK_OPERATOR}.", cause=str(error))
        except UnverifiedEmail as error:
            return refuse_account("Your account has no verified address.", str(error))
        if not authenticator.admits(email):
            return refuse_account(
                f"{email} is not an address of this organisation.", f"{email} is not in `serve.oidc.domains`"
            )
        if authenticator.is_suspended(email):
            return refuse(back_to, "Your account is suspended.", cause=f"{email} is suspended", is_account_refused=True)
        response = admit(User(email), back_to)
        oidc_cookies.clear_prompt()
        return response

    return blueprint


def _back_to() -> str:
    """Return the page to go to after signing in. It is always ours, so no link can send someone elsewhere."""
    wanted = request.values.get("next", "")
    is_ours = re.fullmatch(r"/(?![/\\])[!-~]*", wanted) and len(wanted) < MAX_BACK_TO_LENGTH
    return wanted if is_ours else url_for("pages.search")
