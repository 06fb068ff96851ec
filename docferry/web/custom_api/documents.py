"""The custom source API's routes for documents."""

import shutil
import tempfile
from pathlib import PureWindowsPath

from flask import Blueprint, abort, jsonify, request
from flask.typing import ResponseReturnValue

from docferry.web.custom_api.calls import MAX_REQUEST_SIZE, Page, body, target
from docferry.web.custom_api.cursor import Cursor
from pipelines.extract.text.cleaning import one_line
from pipelines.extract.tika.errors import TikaInterrupted
from sync.custom import filters, validation
from sync.model.codec import decode_pushed
from sync.model.pushed import LAST_UPDATED, Pushed, Upload

routes = Blueprint("documents", __name__)

MAX_DOCUMENTS = 100
DEFAULT_PAGE_SIZE = 10
MAX_IDS = 1000


@routes.errorhandler(filters.InvalidFilter)
def _refuse(error: filters.InvalidFilter) -> ResponseReturnValue:
    return jsonify(errors=[str(error)]), 400


@routes.post("/documents/bulk_create")
def create() -> ResponseReturnValue:
    if len(documents := body(list)) > MAX_DOCUMENTS:
        abort(413, f"A request can have {MAX_DOCUMENTS} documents.")
    return jsonify(results=list(map(vars, target().store.push(documents))))


@routes.post("/files")
def create_from_file() -> ResponseReturnValue:
    extractor = target().store.extractor
    request.max_content_length = extractor.settings.max_file_size + MAX_REQUEST_SIZE
    request.max_form_memory_size = MAX_REQUEST_SIZE
    if not (sent_file := request.files.get("file")):
        abort(400, "Send multipart/form-data, with the file and its name in a part named `file`.")
    part = request.files.get("document")
    document = body(dict, part.read(MAX_REQUEST_SIZE) if part else request.form.get("document", ""))
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(sent_file.stream, file)
        if extractor.is_too_large(size := file.tell()):
            abort(413, extractor.settings.too_large_reason)
        try:
            content = extractor.without_reading(size) or extractor.extract(file)
        except TikaInterrupted:
            extractor.tika.wait_until_ready()
            content = extractor.extract(file)
    name = one_line(PureWindowsPath(sent_file.filename or "").name)[:255] or "file"
    (result,) = target().store.push([document], Upload(name=name, size=size, content=content))
    return jsonify(results=[vars(result) | {"status": content.status, "reason": content.reason}])


@routes.post("/documents/bulk_destroy")
def destroy() -> ResponseReturnValue:
    if len(given := body(list)) > MAX_IDS:
        abort(413, f"A request can have {MAX_IDS:,} ids.")
    ids = list(map(validation.parse_id, given))
    destroyed = target().store.delete(list(filter(None, ids)))
    return jsonify(results=[{"id": one, "success": id_ in destroyed} for one, id_ in zip(given, ids, strict=True)])


@routes.delete("/documents")
def destroy_matching() -> ResponseReturnValue:
    """With no filter this deletes everything, so anything that may have been meant as a filter is refused."""
    asked = body(dict)
    condition = filters.parse_filters(given := asked.get("filters", {}))
    if asked.keys() - {"filters"} or given.keys() - {LAST_UPDATED} or request.args:
        abort(400, "This route accepts only `filters.last_updated`, in the request's body. Nothing was deleted.")
    deleted = target().store.delete_matching(condition)
    return jsonify(total=deleted, deleted=deleted, failures=[])


@routes.get("/documents/<id:document_id>")
def get(document_id: str) -> ResponseReturnValue:
    return jsonify(_as_it_was_sent(target().store.get(document_id) or abort(404, "There is no such document.")))


@routes.route("/documents", methods=["GET", "POST"])
def list_page() -> ResponseReturnValue:
    asked = body(dict)
    paging, cursor = asked.get("page") or {}, asked.get("cursor")
    if not isinstance(paging, dict) or (cursor and "current" in paging):
        abort(400, "`page` should be an object, and cannot have `current` beside a `cursor`.")
    current = paging.get("current", request.args.get("page[current]", 1))
    page = Page.parse(current, paging.get("size", request.args.get("page[size]", DEFAULT_PAGE_SIZE)))
    condition = filters.parse_filters(asked.get("filters") or {})
    start = Cursor.decode(cursor) if cursor else None
    sort = asked.get("sort") or (start.sort if start else [])
    order = filters.parse_sort(sort)
    if start and order != filters.parse_sort(start.sort):
        abort(400, "A `cursor` keeps the `sort` of its first page. Leave `sort` out, or start again with no `cursor`.")
    found = (
        target()
        .store.index()
        .page_of_pushed(condition, order, page.size, page.start, start.search_after if start else None)
    )
    has_more = len(found.documents) == page.size and (cursor or page.start + page.size < found.total)
    meta = {
        "page": page.to_meta(found.total) | ({"current": None} if cursor else {}),
        "cursor": {"current": cursor, "next": Cursor(sort, found.last_sort_values).encode() if has_more else None},
        "warnings": [],
    }
    documents = filter(None, (decode_pushed(one.sync) for one in found.documents))
    return jsonify(meta=meta, results=list(map(_as_it_was_sent, documents)))


def _as_it_was_sent(pushed: Pushed) -> dict[str, object]:
    extracted = {"body": pushed.upload.content.body} if pushed.upload else {}
    pushed_at = pushed.pushed_at.isoformat(timespec="milliseconds")
    ours = {"source": "custom", "content_source_id": target().id, "updated_at": pushed_at}
    return {
        "id": pushed.id,
        **extracted,
        **pushed.sent,
        **ours,
        LAST_UPDATED: pushed.sent.get(LAST_UPDATED) or pushed_at,
    }
