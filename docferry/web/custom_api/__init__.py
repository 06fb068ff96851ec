"""Workplace Search's custom source API."""

import threading

from flask import Blueprint, Flask, Response, abort, g, request
from werkzeug.routing import BaseConverter

from docferry.web.auth.authenticator import bearer_token, is_same_secret
from docferry.web.custom_api import documents, identities
from docferry.web.custom_api.calls import MAX_REQUEST_SIZE, Target
from docferry.wiring import Sources

MAX_CONCURRENT_CALLS = 48  # A push can wait long for its turn, and searches need threads too.


class _AnyId(BaseConverter):
    """Matches an id with slashes in it, since a client's `%2F` has been decoded by the time it reaches us."""

    regex, part_isolating = ".+", False


def register(app: Flask, sources: Sources) -> None:
    api, custom = Blueprint("custom_api", __name__, url_prefix="/api/ws/v1/sources/<source_id>"), sources.config.custom

    calls = threading.Semaphore(MAX_CONCURRENT_CALLS)

    @api.teardown_request
    def end_the_call(_: BaseException | None) -> None:
        if g.pop("target", None):
            calls.release()

    @api.before_request
    def find_the_source() -> Response | None:
        source_id, token = (request.view_args or {}).pop("source_id"), bearer_token() or ""
        own = next((name for name, one in custom.items() if is_same_secret(token, one.token.get_secret_value())), None)
        meant = next((name for name, one in custom.items() if source_id in (name, one.old_id)), None)
        if own and not meant:
            return Response(status=404)
        if not own or own != meant:
            abort(401, "Send this source's own token as a bearer token.")
        if not calls.acquire(blocking=False):
            abort(503, "Too many requests are in progress. Send this one again in a moment.")
        g.target = Target(source_id, sources.custom_store(own))
        request.max_content_length = MAX_REQUEST_SIZE
        return None

    api.register_blueprint(documents.routes)
    api.register_blueprint(identities.routes)
    app.url_map.converters["id"], app.url_map.merge_slashes = _AnyId, False
    app.register_blueprint(api)
