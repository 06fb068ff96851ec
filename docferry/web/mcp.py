"""The route /mcp, at which an assistant acts as the person whose token it sends."""

from importlib.util import find_spec
from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue

from docferry.app.search import SearchService
from docferry.config.serve import ServeSettings
from docferry.errors import missing_extra
from docferry.web.auth.authenticator import Authenticator, bearer_token


def routes(settings: ServeSettings, authenticator: Authenticator, service: SearchService) -> Blueprint:
    blueprint = Blueprint("mcp", __name__)

    @blueprint.post("/mcp")
    def call() -> ResponseReturnValue:
        if (origin := request.origin) and urlsplit(origin).netloc != urlsplit(settings.base_url).netloc:
            abort(403, "This request was sent from another site.")
        if not (bearer_token() and (user := authenticator.current())):
            abort(401, "Send a person's token as a bearer token. They can make one on the search page, under Tokens.")
        if not user.email:
            abort(403, "The operator's token opens every file, so it is not for an assistant. Send a person's token.")
        if not find_spec("mcp"):
            abort(501, str(missing_extra("/mcp", "mcp")))
        from docferry.mcp.http import wsgi_application
        from docferry.mcp.server import mcp_server

        base_url = settings.base_url if settings.public_url else request.url_root.rstrip("/")
        server = mcp_server(lambda: service, user, base_url)
        return Response.from_app(wsgi_application(server), request.environ, buffered=True)

    return blueprint
