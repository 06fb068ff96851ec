"""The page that shows an operator what people search for, from the audit."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from docferry.app.audit import Audit

QUERIES_SHOWN = 25


def add_routes(admin: Blueprint, audit: Audit) -> None:
    @admin.get("/queries")
    def queries() -> ResponseReturnValue:
        headings = {"Frequent queries": False, "Queries that find nothing": True} if audit.config.audit else {}
        lists = {name: audit.commonest_queries(QUERIES_SHOWN, with_no_results=headings[name]) for name in headings}
        return render_template("admin/queries.html", lists=lists)
