"""The route /mcp, at which an assistant acts as the person whose token it sends."""

from dataclasses import replace

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue

from docferry.app.search import SearchService
from docferry.config.serve import ServeSettings
from docferry.errors import UsageError
from docferry.extras import require_extra
from docferry.web.auth.authenticator import Authenticator, bearer_token


def routes(settings: ServeSettings, authenticator: Authenticator, service: SearchService) -> Blueprint:
    blueprint = Blueprint("mcp", __name__)

    @blueprint.post("/mcp", strict_slashes=False)
    def call() -> ResponseReturnValue:
        if request.origin and not f"{settings.base_url}/".startswith(f"{request.origin}/"):
            abort(403, "This request was sent from another site.")
        if not (bearer_token() and (user := authenticator.current())):
            abort(401, "Send a person's token as a bearer token. They can make one on the search page, under Tokens.")
        if not user.email:
            abort(403, "The operator's token opens every file, so it is not for an assistant. Send a person's token.")
        try:
            require_extra("mcp", "/mcp")
        except UsageError as error:
            abort(501, str(error))
        from docferry.mcp.http import wsgi_application
        from docferry.mcp.server import mcp_server

        base_url = settings.base_url if settings.public_url else request.url_root.rstrip("/")
        server = mcp_server(lambda: service, replace(user, channel="mcp"), lambda: base_url)
        return Response.from_app(wsgi_application(server), request.environ | {"PATH_INFO": "/mcp"}, buffered=True)

    return blueprint
