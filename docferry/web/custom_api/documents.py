import shutil
import tempfile
from pathlib import PureWindowsPath

from flask import Blueprint, abort, jsonify, request
from flask.typing import ResponseReturnValue

from docferry.web.custom_api.calls import MAX_REQUEST_SIZE, Page, body, target
from docferry.web.custom_api.cursor import Cursor
from pipelines.extract import TikaInterrupted
from pipelines.extract.text import one_line
from pipelines.index.cluster import Json
from sync.custom import filters, validation
from sync.model.pushed import Pushed, Upload

routes = Blueprint("documents", __name__)

MAX_DOCUMENTS = 100
DEFAULT_PAGE_SIZE = 10
PUSHED: Json = {"exists": {"field": "sync.pushed_at"}}


@routes.errorhandler(filters.InvalidFilter)
def _refuse(error: filters.InvalidFilter) -> ResponseReturnValue:
    return jsonify(errors=[str(error)]), 400


@routes.post("/documents/bulk_create")
def create() -> ResponseReturnValue:
    if len(documents := body(list)) > MAX_DOCUMENTS:
        abort(413, f"A request can have {MAX_DOCUMENTS} documents.")
    return jsonify(results=target().inbox.push(documents))


@routes.post("/files")
def create_from_file() -> ResponseReturnValue:
    extractor = target().extractor()
    request.max_content_length = extractor.settings.max_file_size + MAX_REQUEST_SIZE
    request.max_form_memory_size = MAX_REQUEST_SIZE
    if not (sent_file := request.files.get("file")):
        abort(400, "Send multipart/form-data, with the file and its name in a part named `file`.")
    described = request.files.get("document")
    document = body(dict, described.read(MAX_REQUEST_SIZE) if described else request.form.get("document", ""))
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(sent_file.stream, file)
        if extractor.is_too_large(size := file.tell()):
            abort(413, extractor.settings.too_large)
        try:
            content = extractor.without_reading(size) or extractor.extract(file)
        except TikaInterrupted:
            extractor.tika.wait_until_ready()
            content = extractor.extract(file)
    name = one_line(PureWindowsPath(sent_file.filename or "").name)[:255] or "file"
    (result,) = target().inbox.push([document], Upload(name=name, size=size, content=content))
    return jsonify(results=[result | {"status": content.status, "reason": content.reason}])


@routes.post("/documents/bulk_destroy")
def destroy() -> ResponseReturnValue:
    if len(given := body(list)) > MAX_DOCUMENTS * 10:
        abort(413, f"A request can have {MAX_DOCUMENTS * 10:,} ids.")
    ids = list(map(validation.id_of, given))
    destroyed = target().inbox.destroy(list(filter(None, ids)))
    return jsonify(results=[{"id": one, "success": id_ in destroyed} for one, id_ in zip(given, ids, strict=True)])


@routes.delete("/documents")
def destroy_matching() -> ResponseReturnValue:
    """With no filter it deletes everything, so nothing that may have been meant as one is passed over."""
    asked = body(dict)
    query = filters.query_for(given := asked.get("filters", {}))
    if asked.keys() - {"filters"} or given.keys() - {validation.LAST_UPDATED} or request.args:
        abort(400, "The only thing that can be given here is `filters.last_updated`, in the body.")
    deleted = target().inbox.destroy_matching(query)
    return jsonify(total=deleted, deleted=deleted, failures=[])


@routes.get("/documents/<id:document_id>")
def get(document_id: str) -> ResponseReturnValue:
    stored = target().inbox.index().get([document_id], with_body=False).get(document_id)
    if not (stored and "pushed" in stored.source["sync"]):
        abort(404, "There is no such document.")
    return jsonify(_as_it_was_sent(stored.source))


@routes.route("/documents", methods=["GET", "POST"])
def list_page() -> ResponseReturnValue:
    asked = body(dict)
    paging, cursor = asked.get("page") or {}, asked.get("cursor")
    if not isinstance(paging, dict) or (cursor and "current" in paging):
        abort(400, "`page` should be an object, and cannot have `current` beside a `cursor`.")
    current = paging.get("current", request.args.get("page[current]", 1))
    page = Page.asked_for(current, paging.get("size", request.args.get("page[size]", DEFAULT_PAGE_SIZE)))
    query = {"bool": {"filter": [PUSHED, filters.query_for(asked.get("filters") or {})]}}
    start = Cursor.decode(cursor) if cursor else None
    sort = asked.get("sort") or (start.sort if start else [])
    order = filters.order_for(sort)
    if start and order != filters.order_for(start.sort):
        abort(400, "A `cursor` keeps the `sort` of its first page. Leave `sort` out, or start again with no `cursor`.")
    position = {"search_after": start.search_after} if start else {"from_": page.start}
    found = target().inbox.index().page(query, ["sync.pushed"], sort=order, size=page.size, **position)
    hits, total = found["hits"], found["total"]["value"]
    has_more = len(hits) == page.size and (cursor or page.start + page.size < total)
    meta = {
        "page": page.described(total) | ({"current": None} if cursor else {}),
        "cursor": {"current": cursor, "next": Cursor(sort, hits[-1]["sort"]).encode() if has_more else None},
        "warnings": [],
    }
    return jsonify(meta=meta, results=[_as_it_was_sent(hit["_source"]) for hit in hits])


def _as_it_was_sent(stored: Json) -> Json:
    pushed = Pushed.model_validate_json(stored["sync"]["pushed"])
    extracted = {"body": pushed.upload.content.body} if pushed.upload else {}
    pushed_at = pushed.pushed_at.isoformat(timespec="milliseconds")
    ours = {"source": "custom", "content_source_id": target().id, "updated_at": pushed_at}
    return {
        "id": pushed.id,
        **extracted,
        **pushed.sent,
        **ours,
        validation.LAST_UPDATED: pushed.sent.get(validation.LAST_UPDATED) or pushed_at,
    }
