"""Puts the Flask application together: its routes, security headers and error pages."""

from collections.abc import Callable
from functools import partial

from flask import Flask, Response, abort, request
from flask.typing import ResponseReturnValue
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest

from docferry.web import api, custom_api, health, mcp, pages
from docferry.web.auth import sign_in
from docferry.web.auth.authenticator import Authenticator, bearer_token
from docferry.web.auth.sessions import SESSION_LIFETIME
from docferry.web.errors import error_response
from docferry.web.finder import Finder
from docferry.web.metrics import SourceMetrics
from docferry.web.pages import template_filters
from docferry.wiring import Sources

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; frame-ancestors 'none'",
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
    finder = Finder(sources)
    app.register_blueprint(pages.routes(sources, authenticator, finder))
    app.register_blueprint(api.routes(authenticator, finder))
    app.register_blueprint(mcp.routes(settings, authenticator, finder.service))
    app.register_blueprint(sign_in.routes(settings, authenticator))
    app.register_blueprint(health.routes(sources, is_alive))
    custom_api.register(app, sources)
    app.before_request(_refuse_cross_site_forms)
    app.after_request(_with_headers)
    app.register_error_handler(Exception, partial(error_response, authenticator))

    registry = CollectorRegistry()
    registry.register(SourceMetrics(sources.interactive_catalog, sources.config))
    ProcessCollector(registry=registry)

    @app.get("/metrics")
    def scrape() -> ResponseReturnValue:
        if not authenticator.opens_metrics(bearer_token()):
            advice = "Send serve.metrics_token as a bearer token.\n"
            return Response(advice, 401, {"WWW-Authenticate": "Bearer"}, "text/plain")
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)

    return app


def _refuse_cross_site_forms() -> None:
    is_foreign = request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none")
    if is_foreign and {"sign_in", "pages"} & set(request.blueprints) and request.method == "POST":
        abort(403, "This form was sent from another site.")


def _with_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
