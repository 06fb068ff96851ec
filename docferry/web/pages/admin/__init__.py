"""The operator's pages. The people in `serve.operators` can open them too."""

from flask import Blueprint, abort, g

from docferry.web.finder import Finder
from docferry.web.pages.admin import queries, status, suspensions, takedowns
from docferry.wiring import Sources


def routes(sources: Sources, finder: Finder) -> Blueprint:
    admin = Blueprint("admin", __name__)

    @admin.before_request
    def require_operator() -> None:
        if not g.may_operate:
            abort(403, "This page is for the operator.")

    status.add_routes(admin, sources, finder)
    takedowns.add_routes(admin, sources)
    suspensions.add_routes(admin, sources)
    queries.add_routes(admin, finder.service.audit)
    return admin
