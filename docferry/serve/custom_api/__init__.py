"""Workplace Search's custom source API."""

from flask import Blueprint, Flask, Response, abort, g, request
from werkzeug.routing import BaseConverter

from docferry.serve.custom_api import documents, identities
from docferry.serve.custom_api.calls import LARGEST_REQUEST, Target
from docferry.serve.visitors import bearer_token, is_same_secret
from docferry.wiring import Sources


class _AnyId(BaseConverter):
    """A client's `%2F` has become a slash by the time it reaches us."""

    regex, part_isolating = ".+", False


def register(app: Flask, sources: Sources) -> None:
    api, custom = Blueprint("custom_api", __name__, url_prefix="/api/ws/v1/sources/<source_id>"), sources.config.custom

    @api.before_request
    def find_the_source() -> Response | None:
        source_id, token = (request.view_args or {}).pop("source_id"), bearer_token() or ""
        own = next((name for name, one in custom.items() if is_same_secret(token, one.token.get_secret_value())), None)
        meant = next((name for name, one in custom.items() if source_id in (name, one.old_id)), None)
        if own and not meant:
            return Response(status=404)
        if not own or own != meant:
            abort(401, "Send this source's own token as a bearer token.")
        g.target = Target(source_id, sources.inboxes[own], lambda: sources.extractor(own))
        request.max_content_length = LARGEST_REQUEST
        return None

    api.register_blueprint(documents.routes)
    api.register_blueprint(identities.routes)
    app.url_map.converters["id"], app.url_map.merge_slashes = _AnyId, False
    app.register_blueprint(api)
