"""Puts the Flask application together: its routes, security headers and error pages."""

from collections.abc import Callable

import structlog
from flask import Flask, Response, abort, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from werkzeug.exceptions import HTTPException

from docferry.web import custom_api, pages, template_filters
from docferry.web.auth import sign_in
from docferry.web.auth.authenticator import Authenticator, bearer_token
from docferry.web.auth.sessions import SESSION_LIFETIME
from docferry.web.metrics import SourceMetrics
from docferry.wiring import Sources
from pipelines.index.search.syntax.parse import QueryError
from sync.errors import JOB_ERRORS

log = structlog.get_logger()

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # A query is nobody else's business.
    "X-Content-Type-Options": "nosniff",
}
MAX_FORM_SIZE = 100_000


def create_app(sources: Sources, token: str, session_secret: str, is_alive: Callable[[], bool]) -> Flask:
    settings, authenticator = sources.config.serve, Authenticator(sources, token, session_secret)
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=session_secret,
        SESSION_COOKIE_NAME="docferry",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=bool(settings.public_url and settings.public_url.scheme == "https"),
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=SESSION_LIFETIME,
        MAX_CONTENT_LENGTH=MAX_FORM_SIZE,
    )
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.jinja_env.filters.update(template_filters.FILTERS)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.register_blueprint(pages.routes(sources, authenticator))
    app.register_blueprint(sign_in.routes(settings, authenticator))
    custom_api.register(app, sources)
    app.before_request(_refuse_cross_site_forms)
    app.after_request(_with_headers)
    app.register_error_handler(Exception, _error_response)

    registry = CollectorRegistry()
    registry.register(SourceMetrics(sources.interactive_catalog, sources.config.sources))
    ProcessCollector(registry=registry)

    @app.get("/healthz")
    def healthz() -> ResponseReturnValue:
        """Report on this process alone, since restarting it would mend no source and no cluster."""
        return jsonify(service="docferry", ok=is_alive()), 200 if is_alive() else 503

    @app.get("/metrics")
    def scrape() -> ResponseReturnValue:
        if not authenticator.is_operator_token(bearer_token()):
            return Response("Send serve.token as a bearer token.\n", 401, {"WWW-Authenticate": "Bearer"}, "text/plain")
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)

    return app


def _refuse_cross_site_forms() -> None:
    is_foreign = request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none")
    if is_foreign and request.blueprint == "sign_in" and request.method == "POST":
        abort(403, "This form was sent from another site.")


def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response


def _error_response(error: Exception) -> ResponseReturnValue:
    headers = {}
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or error.name
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
    elif isinstance(error, QueryError):
        status, message = 400, str(error)
    elif isinstance(error, JOB_ERRORS):
        log.error("A request could not be answered", route=request.endpoint, cause=str(error))
        status, message = 503, "docferry cannot answer just now. Try again in a moment. Its log has the cause."
        headers = {"Retry-After": "10"}
    else:
        log.exception("A request failed with an internal error", route=request.endpoint)
        status, message = 500, "docferry had an internal error. Its log has the cause."
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if request.path.startswith("/api/"):
        return jsonify(errors=[message]), status, headers
    return render_template("problem.html", status=status, message=message), status, headers
