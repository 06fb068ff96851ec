"""The page on which an operator suspends people."""

import structlog
from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from docferry.app import suspensions
from docferry.app.users import User
from docferry.errors import UsageError
from docferry.wiring import Sources

log = structlog.get_logger()


def add_routes(admin: Blueprint, sources: Sources) -> None:
    def page(problem: str | None = None) -> str:
        people = suspensions.suspensions(sources.interactive_catalog())
        return render_template("admin/suspensions.html", people=people, problem=problem)

    @admin.get("/suspended")
    def list_suspended() -> ResponseReturnValue:
        return page()

    @admin.post("/suspended")
    def suspend() -> ResponseReturnValue:
        try:
            person = User.parse(request.form.get("email", ""))
        except UsageError as error:
            return page(str(error)), 400
        identities = sources.config.identities
        if g.user.email in identities.addresses_of(str(person)):
            return page("You cannot suspend yourself."), 400
        suspensions.suspend(sources.catalog(), identities, str(person), str(g.user), request.form.get("reason", ""))
        log.info("A person was suspended", who=str(person), by=str(g.user))
        return redirect(url_for(".list_suspended"), 303)

    @admin.post("/suspended/unsuspend")
    def unsuspend() -> ResponseReturnValue:
        suspensions.unsuspend(sources.catalog(), email := request.form.get("email", ""))
        log.info("A suspension has ended", who=email, by=str(g.user))
        return redirect(url_for(".list_suspended"), 303)
