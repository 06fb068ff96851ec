"""What the tools answer with. An assistant is given the docstrings of these fields."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from docferry.app.documents import WHY_NO_TEXT, DocumentView
from docferry.app.search import SearchResponse
from docferry.mcp.pages import count_pages, page_of, page_text
from pipelines.index.search.facets import Filters
from pipelines.index.search.highlights.snippet import Snippet
from pipelines.index.search.hits.hit import Hit
from pipelines.index.search.request import SearchRequest

MAX_CHOICES = 10
PROTECTED = "This file forbids copying its text, or has a password. The person can open it by its link."
PROPERTIES = ("author", "subject", "keywords", "description", "created_at", "updated_by", "page_count")

# An assistant pays for each word that it reads, so it is not given empty values.
omit_if_empty = Field(exclude_if=lambda value: not value)


class File(BaseModel, use_attribute_docstrings=True):
    id: str
    """Give this to `fetch`."""
    title: str
    url: str
    """The link to cite."""
    source: str
    path: str
    """It has … in place of the folders that the person may not open."""
    type: Annotated[str | None, omit_if_empty] = None
    owner: Annotated[str | None, omit_if_empty] = None
    updated: Annotated[str | None, omit_if_empty] = None
    """The day of its last change."""
    copies: Annotated[int, omit_if_empty] = 0
    """How many other files have the same bytes."""


class Result(File):
    passages: list[str]
    """The parts of the file that match best."""
    missing: Annotated[list[str], omit_if_empty] = []
    """The query's words that the file lacks. If it was found by its meaning, only numbers and the like are listed."""
    fetch_page: Annotated[int | None, omit_if_empty] = None
    """If it was found by its meaning, the `page` of `fetch` that has the passage."""


class SearchAnswer(BaseModel, use_attribute_docstrings=True):
    results: list[Result]
    total: int
    filters: dict[str, dict[str, int]]
    """For each filter, its commonest values and how many results each would give."""
    notes: Annotated[list[str], omit_if_empty] = []
    """What the person should know about these results."""


class FetchAnswer(File):
    properties: Annotated[dict[str, object], omit_if_empty] = {}
    text: str | None
    page: int
    pages: int
    """These are pages of about 20,000 characters, and not the file's own."""
    matching_pages: Annotated[list[int], omit_if_empty] = []
    """Those that have a word of `query`."""
    note: Annotated[str | None, omit_if_empty] = None
    """Why there is no text, or not all of it."""


def search_answer(request: SearchRequest, response: SearchResponse, base_url: str) -> SearchAnswer:
    results = response.results
    counts = {name: (+Counter(facet.counts)).most_common(MAX_CHOICES) for name, facet in results.facets.items()}
    return SearchAnswer(
        results=[_result(hit, base_url) for hit in results.hits],
        total=results.total,
        filters={name: dict(choices) for name, choices in counts.items() if choices},
        notes=list(_notes(request, response)),
    )


def fetch_answer(view: DocumentView, page: int | None, base_url: str) -> FetchAnswer:
    """With no page it gives the first that has a match, or else the very first."""
    file, text = view.hit.file, view.text or Snippet("", [])
    matching = sorted({page_of(start) for start, _ in text.matches})
    page = page or min(matching, default=1)
    why_not_all = PROTECTED if view.is_protected else WHY_NO_TEXT.get(file.extraction.status or "")
    return FetchAnswer(
        **dict(_file(view.hit, base_url)),
        properties={name: value for name in PROPERTIES if (value := getattr(file, name))} | (file.fields or {}),
        text=page_text(text.text, view.layout, page) or None,
        page=page,
        pages=count_pages(text.text),
        matching_pages=matching,
        note=why_not_all or (None if view.text else "It has no text."),
    )


def _notes(request: SearchRequest, response: SearchResponse) -> Iterator[str]:
    results, access = response.results, response.access
    if results.is_corrected:
        yield f"No file has every word, so these are the results for: {results.suggestion}"
    elif results.suggestion:
        yield f"The query may have a typo. This one has results: {results.suggestion}"
    if not results.total and request.filters != Filters():
        yield "No file fits these filters. A value must be exactly as `filters` lists it, and `since` before `until`."
    yield from (f"The source {name} is left out: {why}." for name, why in access.left_out.items())
    yield from (f"The source {name} has not been synced yet." for name in response.unsynced)
    if access.failures:
        yield "A directory is down, so files that this person may open through a group may be missing."
    if response.model_failure:
        yield "Search by meaning is not available just now, so these results go by the query's words alone."


def _result(hit: Hit, base_url: str) -> Result:
    properties = (f"{name}: {snippet.text}" for name, snippet in hit.properties.items())
    return Result(
        **dict(_file(hit, base_url)),
        passages=[*(snippet.text for snippet in hit.summary), *properties],
        missing=hit.notably_missing,
        fetch_page=page_of(hit.passage[0]) if hit.passage else None,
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
        updated=(file.updated_at or "").partition("T")[0],
        copies=hit.copies,
    )
