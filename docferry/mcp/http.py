"""Answers one WSGI request by MCP's Streamable HTTP, which the SDK offers only as ASGI."""

from typing import Any, cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from a2wsgi import ASGIMiddleware
from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings

MAX_REQUEST_SIZE = 100_000
SERVER = "docferry.mcp_server"
# The SDK would accept only a loopback Host, which a proxy does not send. The route checks Origin and the token.
NO_HOST_CHECK = TransportSecuritySettings(enable_dns_rebinding_protection=False)


def wsgi_application(server: MCPServer) -> WSGIApplication:
    """It keeps no session, so each request needs its token, and any copy of the service can answer it."""

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Any:
        return _bridge(environ | {SERVER: server}, start_response)

    return application


async def _answer(scope: Any, receive: Any, send: Any) -> None:
    server: MCPServer = scope["wsgi_environ"][SERVER]
    app = server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_REQUEST_SIZE,
        transport_security=NO_HOST_CHECK,
    )
    async with server.session_manager.run():
        await app(scope, receive, send)


_bridge = cast(WSGIApplication, ASGIMiddleware(_answer))  # There is only one, since each has a thread that never ends.
