"""The JSON that the routes answer with. The docstrings of these types are its published description."""

from typing import Any, NotRequired, cast

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12.

from docferry.app.documents import DocumentView
from docferry.app.search import SearchResponse
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.search.hits.hit import Hit

described = with_config(ConfigDict(use_attribute_docstrings=True, extra="forbid"))


@described
class Place(TypedDict):
    """Where a file is."""

    source: str
    id: str
    """With `source`, it names the file. It is opaque if the path hides a folder, and then lasts until a rebuild."""
    path: str
    """It has … in place of the folders that the person may not open."""
    url: str | None
    """Its web address, if it has one that gives away no such folder."""


@described
class Suggestion(Place):
    name: str
    title: str


@described
class File(Suggestion):
    type: str | None
    """Its kind, such as `pdf` or `spreadsheet`."""
    author: str | None
    owner: str | None
    extension: str | None
    mime_type: str | None
    size: int | None
    updated_at: str | None
    thumbnail: str | None
    """A JPEG picture, as a `data:` address."""
    status: str | None
    """How far its text was read: `ok` means in full."""
    held: bool
    """It has gone from its source, and its deletion waits for approval. Only the operator finds such files."""
    copies: int
    """How many other files have the same bytes."""
    other_places: list[Place]
    """The first of those."""


@described
class Passage(TypedDict):
    text: str
    matches: list[tuple[int, int]]
    """The start and end of each match, counted in Unicode code points."""
    field: NotRequired[str]
    """The property or field that it comes from, unless it comes from the text."""


@described
class SearchHit(File):
    snippets: list[Passage]
    missing: list[str]
    """The query's words that the file lacks."""
    pinned: bool
    passage: tuple[int, int] | None
    """If it was found by meaning, the start and end of the nearest passage in its text. Its snippet marks that."""


@described
class LeftOut(TypedDict):
    """A source that was not searched."""

    source: str
    reason: str


@described
class SearchAnswer(TypedDict):
    total: int
    """It is an estimate above 3,000."""
    page: int
    hits: list[SearchHit]
    filters: dict[str, dict[str, int]]
    """For each filter, its commonest values and how many results each would give."""
    did_you_mean: str | None
    """A corrected query, if this one found nothing because of a typo."""
    corrected: bool
    """The hits are those of the corrected query."""
    left_out: list[LeftOut]
    groups_unknown: bool
    """A directory is down, so files that the person may open through a group may be missing."""
    model_down: bool
    """Search by meaning is set up but cannot be used just now, so the hits go by words alone."""


@described
class SuggestAnswer(TypedDict):
    suggestions: list[Suggestion]


@described
class DocumentAnswer(File):
    subject: str | None
    keywords: str | None
    description: str | None
    language: str | None
    page_count: int | None
    created_at: str | None
    fields: dict[str, Any]
    """Its mapped or pushed fields."""
    text: str | None
    """As the ingest pipeline left it. It is null if the file has none, or is `protected`."""
    matches: list[tuple[int, int]]
    """The start and end of each match of `q` in the text."""
    protected: bool
    """The file or its source forbids copying, or it has a password."""
    path_to_copy: str | None
    """Its path as people write it."""
    downloadable: bool


@described
class ErrorAnswer(TypedDict):
    errors: list[str]


def search_answer(response: SearchResponse, page: int) -> SearchAnswer:
    results, access = response.results, response.access
    return SearchAnswer(
        total=results.total,
        page=page,
        hits=list(map(_hit, results.hits)),
        filters={name: facet.counts for name, facet in results.facets.items()},
        did_you_mean=results.suggestion,
        corrected=results.is_corrected,
        left_out=[LeftOut(source=name, reason=why) for name, why in access.left_out.items()],
        groups_unknown=bool(access.failures),
        model_down=bool(response.model_failure),
    )


def suggest_answer(files: list[IndexedDocument]) -> SuggestAnswer:
    return SuggestAnswer(suggestions=list(map(_suggestion, files)))


def document_answer(view: DocumentView, *, can_download: bool) -> DocumentAnswer:
    file = view.hit.file
    return DocumentAnswer(
        **_file(view.hit),
        subject=file.subject,
        keywords=file.keywords,
        description=file.description,
        language=file.language,
        page_count=file.page_count,
        created_at=file.created_at,
        fields=file.fields or {},
        text=view.text.text if view.text else None,
        matches=view.text.matches if view.text else [],
        protected=view.is_protected,
        path_to_copy=view.path_to_copy,
        downloadable=can_download,
    )


def _suggestion(file: IndexedDocument) -> Suggestion:
    return Suggestion(source=file.source, id=file.id, path=file.path, url=file.url, name=file.name, title=file.title)


def _file(hit: Hit) -> File:
    file = hit.file
    return File(
        **_suggestion(file),
        type=file.kind,
        author=file.author,
        owner=file.owner,
        extension=file.extension,
        mime_type=file.mime_type,
        size=file.size,
        updated_at=file.updated_at,
        thumbnail=file.thumbnail,
        status=file.extraction.status,
        held=hit.is_held,
        copies=hit.copies,
        other_places=[cast(Place, vars(location)) for location in hit.other_locations],
    )


def _hit(hit: Hit) -> SearchHit:
    of_text = [Passage(text=one.text, matches=one.matches) for one in hit.summary]
    of_fields = [Passage(text=one.text, matches=one.matches, field=name) for name, one in hit.properties.items()]
    snippets = sorted([*of_text, *of_fields], key=lambda snippet: not snippet["matches"])
    return SearchHit(**_file(hit), snippets=snippets, missing=hit.missing, pinned=hit.is_pinned, passage=hit.passage)
