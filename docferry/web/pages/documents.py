"""The routes that show one file, and that send its original."""

import io
import re
from dataclasses import replace

from flask import Blueprint, abort, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from docferry.app.downloads import DownloadRefused, FileChanged, NoRoom
from docferry.web.finder import Finder
from docferry.web.pages.template_filters import no_bidi
from docferry.web.pages.text_blocks import blocks_of
from docferry.web.search_params import SearchParams
from pipelines.extract.text.cleaning import one_line

CHANGED = "The file or its permissions have changed since it was indexed. Try again in a few minutes."
NO_ROOM = "docferry's temporary folder has too little room for this file just now. Try again in a few minutes."


def add_routes(pages: Blueprint, finder: Finder) -> None:
    @pages.get("/document")
    def document() -> ResponseReturnValue:
        view = finder.document("open")
        is_wrapped = view.hit.file.kind in ("pdf", "image", "mail")
        related = SearchParams.parse(
            MultiDict((key, value) for key, value in request.args.items() if key in ("q", "as"))
        )
        if view.text and (passage := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", request.args.get("passage", ""))):
            start, end = int(passage[1]), min(int(passage[2]), len(view.text.text))
            view = replace(view, text=replace(view.text, matches=[(start, end)] if start < end else []))
        return render_template(
            "document.html",
            view=view,
            blocks=blocks_of(view.text, view.layout, view.headings, is_wrapped=is_wrapped) if view.text else [],
            can_download=not finder.downloads.refusal(view),
            related=related,
            back=_results_url() or related.url(),
        )

    @pages.get("/download")
    def download() -> ResponseReturnValue:
        view = finder.document("download")
        try:
            copy = finder.downloads.fetch(view)
        except DownloadRefused as refusal:
            abort(403, str(refusal))
        except FileChanged:
            abort(409, CHANGED)
        except NoRoom:
            abort(503, NO_ROOM)
        size, name = copy.seek(0, io.SEEK_END), one_line(no_bidi(view.hit.file.name)) or "download"
        copy.seek(0)
        # Whatever it holds, a browser saves it, and runs nothing in it on this site's behalf.
        response = send_file(copy, "application/octet-stream", as_attachment=True, download_name=name)
        response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'; frame-ancestors 'none'"
        response.content_length = size
        return response


def _results_url() -> str | None:
    """Return the search that the person came from, with its filters and page."""
    home = url_for("pages.search")
    came_from = re.fullmatch(rf"https?://[^/]+{re.escape(home)}(\?.*)", request.referrer or "")
    return came_from and home + came_from[1]
