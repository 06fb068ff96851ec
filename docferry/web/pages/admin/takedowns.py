"""The page on which an operator hides and unhides files."""

import structlog
from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from docferry.app.admin.takedowns import MAX_REASON_LENGTH, TakedownService
from docferry.app.locate import valid_target
from docferry.errors import UsageError
from docferry.wiring import Sources

log = structlog.get_logger()


def add_routes(admin: Blueprint, sources: Sources) -> None:
    def service() -> TakedownService:
        return TakedownService(sources.config, sources.catalog())

    def page(**news: object) -> str:
        return render_template(
            "admin/takedowns.html", takedowns=service().all(), max_reason_length=MAX_REASON_LENGTH, **news
        )

    @admin.get("/hidden")
    def list_hidden() -> ResponseReturnValue:
        return page()

    @admin.post("/hidden")
    def hide() -> ResponseReturnValue:
        takedowns, reason = service(), request.form.get("reason", "")
        try:
            item = takedowns.find(valid_target(request.form.get("file", "").strip()))
            files = takedowns.hide([item], str(g.user), reason)
            if "copies" in request.form:
                files += takedowns.hide_copies(item, str(g.user), reason)
        except UsageError as error:
            return page(problem=str(error)), 400
        log.info("A file or folder was hidden", file=str(item), by=str(g.user))
        return page(hidden=item, files=files, copies=takedowns.copies(item), unread=takedowns.count_unread())

    @admin.post("/hidden/unhide")
    def unhide() -> ResponseReturnValue:
        for source, takedown in (takedowns := service()).all():
            if takedown.id == request.form.get("id"):
                takedowns.unhide(source, takedown)
                log.info("A file or folder was unhidden", file=f"{source}:{takedown.path}", by=str(g.user))
        return redirect(url_for(".list_hidden"), 303)
