"""What the tools answer with. An assistant is given the docstrings of these fields."""

from collections import Counter
from urllib.parse import urlencode

from pydantic import BaseModel

from docferry.app.documents import WHY_NO_TEXT, DocumentView
from docferry.app.search import SearchResponse
from docferry.mcp.pages import count_pages, page_of, page_text
from pipelines.index.search.hits import Hit

MAX_CHOICES = 10
GROUPS_UNKNOWN = "A directory is down, so files that this person may open through a group may be missing."
MODEL_DOWN = "Search by meaning is not available just now, so these results go by the query's words alone."
PROTECTED = "This file forbids copying its text, or has a password. The person can open it by its link."


class File(BaseModel, use_attribute_docstrings=True):
    id: str
    """Give this to `fetch`."""
    title: str
    url: str
    """The link to cite."""
    source: str
    path: str
    """It has … in place of the folders that the person may not open."""
    type: str | None
    owner: str | None
    updated_at: str | None


class Result(File):
    passages: list[str]
    """The parts of the file that match best."""
    missing: list[str]
    """The query's words that the file lacks."""
    page: int | None
    """If the file was found by its meaning, the page of `fetch` that has the passage."""


class SearchAnswer(BaseModel, use_attribute_docstrings=True):
    results: list[Result]
    total: int
    filters: dict[str, dict[str, int]]
    """For each filter, its commonest values and how many results each would give."""
    notes: list[str]
    """What the person should know about these results."""


class FetchAnswer(File):
    text: str | None
    """One page of its text."""
    page: int
    pages: int
    note: str | None
    """Why there is no text, or not all of it."""


def search_answer(response: SearchResponse, base_url: str) -> SearchAnswer:
    results, access = response.results, response.access
    notes = {
        f"No file has every word, so these are the results for: {results.suggestion}": results.is_corrected,
        **{f"The source {name} is left out: {why}.": True for name, why in access.left_out.items()},
        GROUPS_UNKNOWN: access.failures,
        MODEL_DOWN: response.model_failure,
    }
    counts = {name: Counter(facet.counts).most_common(MAX_CHOICES) for name, facet in results.facets.items()}
    return SearchAnswer(
        results=[_result(hit, base_url) for hit in results.hits],
        total=results.total,
        filters={name: {value: count for value, count in choices if count} for name, choices in counts.items()},
        notes=list(filter(notes.get, notes)),
    )


def fetch_answer(view: DocumentView, page: int, base_url: str) -> FetchAnswer:
    body, status = view.text.text if view.text else "", view.hit.file.extraction.status
    return FetchAnswer(
        **dict(_file(view.hit, base_url)),
        text=page_text(body, view.layout, page) if body else None,
        page=page,
        pages=count_pages(body),
        note=PROTECTED if view.is_protected else WHY_NO_TEXT.get(status or "") or (None if body else "It has no text."),
    )


def _result(hit: Hit, base_url: str) -> Result:
    properties = (f"{name}: {snippet.text}" for name, snippet in hit.properties.items())
    return Result(
        **dict(_file(hit, base_url)),
        passages=[*(snippet.text for snippet in hit.summary), *properties],
        missing=hit.missing,
        page=page_of(hit.passage[0]) if hit.passage else None,
    )


def _file(hit: Hit, base_url: str) -> File:
    file = hit.file
    view = {"source": file.source, "id": file.id} | ({"passage": "{}-{}".format(*hit.passage)} if hit.passage else {})
    return File(
        id=f"{file.source}:{file.id}",
        title=file.title,
        url=file.url or f"{base_url}/document?{urlencode(view)}",
        source=file.source,
        path=file.path,
        type=file.kind,
        owner=file.owner,
        updated_at=file.updated_at,
    )
