"""The OpenAPI description of the routes that search and fetch files."""

from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from docferry.web.api.answers import DocumentAnswer, ErrorAnswer, SearchAnswer, SuggestAnswer
from docferry.web.search_params import MAX_PAGE_SIZE, MAX_RESULTS, PAGE_SIZE
from pipelines.index.search.facets import PERIODS

Part = dict[str, Any]

SCHEMAS = "#/components/schemas/"
ERRORS = {
    "400": "A parameter is wrong.",
    "401": "The token is missing, wrong, revoked or expired.",
    "403": "The person is suspended, or may not do this.",
    "503": "The cluster or the source cannot answer just now.",
}
NOT_FOUND = {"404": "The file does not exist, or the person may not read it."}
CHANGED = {"409": "The file or its readers have changed since they were listed."}


def _parameter(name: str, meaning: str, *, required: bool = False, **schema: object) -> Part:
    schema = {"type": "string"} | schema
    return {"name": name, "in": "query", "description": meaning, "required": required, "schema": schema}


AS = _parameter("as", "The address of the person to act as. Only the operator may give it.")
FILE = [_parameter(name, "As a hit has it.", required=True) for name in ("source", "id")]
FILTERS = [
    *(_parameter(name, "Only files with this value.") for name in ("source", "type", "owner")),
    _parameter("folder", "Only files below the folder with this path."),
    _parameter("updated", "Only files changed in the past period of this length.", enum=list(PERIODS)),
    _parameter("since", "Only files changed on this day or later.", format="date"),
    _parameter("until", "Only files changed on this day or earlier.", format="date"),
    _parameter("tz", "The time zone in which days are meant, such as Asia/Tokyo.", default="UTC"),
    _parameter(
        "fields",
        "Only files with these values in mapped or pushed fields. Each is a parameter, as in `fields.team=Sales`.",
        type="object",
        additionalProperties={"type": "string"},
    ),
    AS,
]
SEARCH = [
    _parameter("q", "Keywords, a question, or a file's path. Without it, the newest files are listed."),
    _parameter("strict", "With 1, only files that have every word, and no correction.", enum=["0", "1"]),
    _parameter("sort", "With `date`, the newest first.", enum=["relevance", "date"]),
    _parameter("page", f"Counted from 1. No page goes past result {MAX_RESULTS:,}.", type="integer", minimum=1),
    _parameter("size", "The results on a page.", type="integer", minimum=1, maximum=MAX_PAGE_SIZE, default=PAGE_SIZE),
    _parameter("all", "A filter of which to list every value, such as `owner`."),
    *FILTERS,
]


def description(server: str) -> Part:
    answers = (SearchAnswer, SuggestAnswer, DocumentAnswer, ErrorAnswer)
    _, schemas = TypeAdapter.json_schemas(
        [(answer, "serialization", TypeAdapter(answer)) for answer in answers], ref_template=SCHEMAS + "{model}"
    )
    typed = _parameter("q", "What has been typed so far.", required=True)
    to_mark = _parameter("q", "A query whose words are to be found in the text.")
    return {
        "openapi": "3.1.0",
        "info": {"title": "docferry", "version": version("docferry")},
        "servers": [{"url": server}],
        "security": [{"token": []}],
        "paths": {
            "/api/search": _get("search", "Find files", SEARCH, _json(SearchAnswer), {}),
            "/api/suggest": _get(
                "suggest", "Suggest files by title or name", [typed, *FILTERS], _json(SuggestAnswer), {}
            ),
            "/api/document": _get(
                "getDocument", "Get a file's fields and text", [*FILE, to_mark, AS], _json(DocumentAnswer), NOT_FOUND
            ),
            "/download": _get(
                "download", "Get a file's original", [*FILE, AS], {"application/octet-stream": {}}, NOT_FOUND | CHANGED
            ),
        },
        "components": {"schemas": schemas["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _json(answer: type) -> Part:
    return {"application/json": {"schema": {"$ref": SCHEMAS + answer.__name__}}}


def _get(name: str, summary: str, parameters: list[Part], content: Part, own_errors: dict[str, str]) -> Part:
    of_errors = _json(ErrorAnswer) if "application/json" in content else {"text/html": {}}
    errors = {code: {"description": why, "content": of_errors} for code, why in sorted((ERRORS | own_errors).items())}
    responses = {"200": {"description": "It worked.", "content": content}} | errors
    return {"get": {"operationId": name, "summary": summary, "parameters": parameters, "responses": responses}}
