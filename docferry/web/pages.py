"""The routes for the search page, its JSON, and the operator's status page."""

from flask import Blueprint, abort, g, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from docferry.app.search import SearchResponse, SearchService
from docferry.app.status import status_of
from docferry.app.users import User
from docferry.errors import UsageError
from docferry.web.auth.authenticator import Authenticator, bearer_token
from docferry.web.auth.sign_in import sign_in_page
from docferry.web.search_params import SearchParams
from docferry.wiring import Sources
from pipelines.index.search.results import Hit

PATHS_SHOWN = 100
JSON_FIELDS = (
    *("name", "title", "author", "owner", "extension", "mime_type", "size", "updated_at", "thumbnail"),
    *("source", "path", "url"),
)


def routes(sources: Sources, authenticator: Authenticator) -> Blueprint:
    blueprint, config = Blueprint("pages", __name__), sources.config
    service = SearchService(config, sources.interactive_catalog)

    @blueprint.before_request
    def require_sign_in() -> ResponseReturnValue | None:
        if user := authenticator.current():
            g.user = user
            return None
        if request.path.startswith("/api/"):
            abort(401, "Sign in, or send the operator's token as a bearer token.")
        here = f"{request.script_root}{request.full_path}".removesuffix("?")
        if config.serve.oidc and request.endpoint == "pages.search" and bearer_token() is None:
            return redirect(url_for("sign_in.start", next=here))
        return sign_in_page(config.serve, here)

    def run_search(params: SearchParams) -> SearchResponse:
        response = service.search(_acting_user(params), params.to_request())
        if response.access.is_suspended:
            abort(403, "Your account is suspended." if g.user.email else "This person is suspended.")
        return response

    @blueprint.get("/")
    def search() -> ResponseReturnValue:
        response = run_search(params := SearchParams.parse(request.args))
        return render_template("search.html", params=params, results=response.results, access=response.access)

    @blueprint.get("/api/search")
    def search_as_json() -> ResponseReturnValue:
        response = run_search(params := SearchParams.parse(request.args))
        results, access = response.results, response.access
        return jsonify(
            total=results.total,
            page=params.page,
            hits=list(map(_as_json, results.hits)),
            filters=results.facets,
            did_you_mean=results.suggestion,
            corrected=results.is_corrected,
            left_out=[{"source": name, "reason": why} for name, why in access.left_out.items()],
            groups_unknown=bool(access.failures),
        )

    @blueprint.get("/status")
    def status() -> ResponseReturnValue:
        if g.user.email:
            abort(403, "This page is for the operator.")
        catalog = sources.interactive_catalog()
        return render_template(
            "status.html",
            sources=[status_of(config, catalog, name, PATHS_SHOWN) for name in config.sources],
            directory_failures=service.resolver.directories.failures(),
            config=config,
            paths_shown=PATHS_SHOWN,
        )

    return blueprint


def _acting_user(params: SearchParams) -> User:
    """Return the user who is signed in, or the person whom the operator names with `as`."""
    signed_in: User = g.user
    if params.as_email is None:
        return signed_in
    if signed_in.email:
        abort(403, "Only the operator may search as someone else.")
    try:
        return User.parse(params.as_email)
    except UsageError as error:
        abort(400, f"`as` should name a person. {error}")


def _as_json(hit: Hit) -> dict[str, object]:
    return {
        "id": hit.file.id or None,
        "type": hit.file.kind,
        **{name: getattr(hit.file, name) for name in JSON_FIELDS},
        "snippets": [vars(snippet) for snippet in hit.summary],
        "missing": hit.missing,
        "status": hit.file.extraction.status,
        "held": hit.is_held,
        "copies": hit.copies,
        "other_places": [vars(location) for location in hit.other_locations],
    }
