"""Turns any error into a page, or into JSON for the routes that programs call."""

from contextlib import suppress
from itertools import islice

import structlog
from flask import jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import HTTPException

from connectors import SourceError
from docferry.web.auth.authenticator import Authenticator
from docferry.web.search_params import SearchParams
from pipelines.index import ClusterError
from pipelines.index.search.facets import MAX_FIELD_FACETS
from pipelines.index.search.syntax.parse import QueryError
from sync.errors import JOB_ERRORS

log = structlog.get_logger()

JSON_RPC_SERVER_ERROR = -32000
WHAT_IS_DOWN = {ClusterError: "The search cluster", SourceError: "The file's source"}


def error_response(authenticator: Authenticator, error: Exception) -> ResponseReturnValue:
    headers, cause = {}, None
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or error.name
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
    elif isinstance(error, QueryError):
        status, message = 400, str(error)
    elif isinstance(error, JOB_ERRORS):
        log.error("A request could not be answered", route=request.endpoint, cause=str(error))
        what = next((name for kind, name in WHAT_IS_DOWN.items() if isinstance(error, kind)), "docferry")
        status, message = 503, f"{what} cannot answer just now. Try again in a moment. docferry's log has the cause."
        headers, cause = {"Retry-After": "10"}, str(error) if authenticator.has_operators_secret() else None
    else:
        log.exception("A request failed with an internal error", route=request.endpoint)
        status, message = 500, "docferry had an internal error. Its log has the cause."
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if request.path.startswith("/mcp"):  # An MCP client shows only a JSON-RPC error's message.
        return (
            jsonify(jsonrpc="2.0", id=None, error={"code": JSON_RPC_SERVER_ERROR, "message": message}),
            status,
            headers,
        )
    if request.path.startswith("/api/"):
        return jsonify(errors=[message]), status, headers
    if cause and request.endpoint == "pages.admin.status":
        return render_template("status_down.html", cause=cause), status, headers
    return (
        render_template("problem.html", status=status, message=message, cause=cause, params=_search()),
        status,
        headers,
    )


def _search() -> SearchParams | None:
    """Return the search that has failed, without the parameters that are wrong, so that the box keeps the others."""
    if request.endpoint != "pages.search":
        return None
    return SearchParams.parse(MultiDict(filter(_is_valid, islice(request.args.items(), MAX_FIELD_FACETS))))


def _is_valid(parameter: tuple[str, str]) -> bool:
    with suppress(HTTPException):
        return parameter[0] != "page" and bool(SearchParams.parse(MultiDict([parameter])))
    return False
