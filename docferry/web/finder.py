"""Searches and fetches files for the user of the current request. The pages and the JSON share it."""

from dataclasses import replace

import structlog
from flask import abort, g, request

from docferry.app.documents import NO_SUCH_FILE, DocumentView
from docferry.app.downloads import Downloads
from docferry.app.search import SearchResponse, SearchService
from docferry.app.users import User
from docferry.errors import UsageError
from docferry.web.search_params import SearchParams
from docferry.wiring import Sources
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.store.audit_log import Action

log = structlog.get_logger()


class Finder:
    def __init__(self, sources: Sources) -> None:
        self.service = SearchService(sources.config, sources.interactive_catalog)
        self.downloads = Downloads(sources.config, sources.connectors)

    def search(self, params: SearchParams) -> SearchResponse:
        response = self.service.search(_acting_user(), params.to_request())
        if response.access.is_suspended:
            abort(403, "Your account is suspended." if g.user.email else "This person is suspended.")
        if response.model_failure:
            log.warning("A search went by words alone", cause=response.model_failure)
        return response

    def complete(self, params: SearchParams) -> list[IndexedDocument]:
        return self.service.complete(_acting_user(), params.to_request())

    def document(self, action: Action) -> DocumentView:
        """Return the file that the URL names, with the words of its query marked."""
        source, item_id, query = request.args.get("source"), request.args.get("id"), request.args.get("q", "").strip()
        if not (source and item_id):
            abort(400, "Give the file's `source` and `id`, as a search result has them.")
        return self.service.get(_acting_user(), source, item_id, query, action) or abort(404, NO_SUCH_FILE)


def _acting_user() -> User:
    """Return the user who is signed in, or the person whom the operator names with `as`."""
    signed_in: User = replace(g.user, channel="api" if request.blueprint == "api" else "page")
    if (email := request.args.get("as")) is None:
        return signed_in
    if signed_in.email:
        abort(403, "Only the operator may search as someone else.")
    try:
        return replace(signed_in, email=User.parse(email).email, is_impersonated=True)
    except UsageError as error:
        abort(400, f"`as` should name a person. {error}")
