"""The search page, its JSON, and the operator's status page."""

from flask import Blueprint, abort, g, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from docferry.app.access import AccessResolver, UserAccess
from docferry.app.status import status_of
from docferry.errors import UsageError
from docferry.web.auth.authenticator import Authenticator, bearer_token
from docferry.web.auth.sign_in import sign_in_page
from docferry.web.search_params import Question
from docferry.wiring import Sources
from pipelines.index.cluster import Json
from pipelines.index.search.parse import written
from pipelines.index.search.results import Entry, Listing, listing
from pipelines.index.search.spelling import corrected

PATHS_SHOWN = 100


def routes(sources: Sources, authenticator: Authenticator) -> Blueprint:
    blueprint, config = Blueprint("pages", __name__), sources.config
    resolver = AccessResolver(config, sources.interactive_catalog)

    @blueprint.before_request
    def demand_sign_in() -> ResponseReturnValue | None:
        if user := authenticator.current():
            g.user = user
            return None
        if request.path.startswith("/api/"):
            abort(401, "Sign in, or send the operator's token as a bearer token.")
        here = f"{request.script_root}{request.full_path}".removesuffix("?")
        if config.serve.oidc and request.endpoint == "pages.search" and bearer_token() is None:
            return redirect(url_for("sign_in.start", next=here))
        return sign_in_page(config.serve, here)

    def access_for(question: Question) -> UserAccess:
        if g.user.email and question.as_email is not None:
            abort(403, "Only the operator may search as someone else.")
        try:
            access = resolver.resolve(g.user.email or question.as_email)
        except UsageError as error:
            abort(400, f"`as` should name a person. {error}")
        if access.is_suspended:
            abort(403, "Your account is suspended." if g.user.email else "This person is suspended.")
        return access

    def answer(question: Question, access: UserAccess) -> tuple[Listing, str | None]:
        """With a query that may have been meant."""
        scope, start = resolver.scope(access, list(config.sources)), (question.page - 1) * question.size
        found = listing(scope, question.terms, question.filters, start, question.size)
        better = corrected(scope, question.terms) if question.terms and scope.indexes and not found.total else None
        return found, written(better) if better else None

    @blueprint.get("/")
    def search() -> ResponseReturnValue:
        question = Question.asked_by(request.args)
        found, meant = answer(question, access := access_for(question))
        return render_template(
            "search.html", question=question, found=found, meant=meant, access=access, custom=config.custom
        )

    @blueprint.get("/api/search")
    def search_as_json() -> ResponseReturnValue:
        question = Question.asked_by(request.args)
        found, meant = answer(question, access := access_for(question))
        return jsonify(
            total=found.total,
            page=question.page,
            hits=list(map(_as_json, found.entries)),
            filters=found.counts,
            did_you_mean=meant,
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
            directory_failures=resolver.directories.failures(),
            config=config,
            paths_shown=PATHS_SHOWN,
        )

    return blueprint


def _as_json(entry: Entry) -> Json:
    fields = dict(entry.fields)
    return {
        "type": fields.pop("kind"),
        **fields,
        **vars(entry.place),
        "snippets": [vars(snippet) for snippet in entry.snippets],
        "status": entry.status,
        "held": entry.is_held,
        "copies": entry.copies,
        "other_places": [vars(place) for place in entry.other_places],
    }
