"""Turns the documents in the cluster's answer into hits, which hold only what their viewer may be shown."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from pipelines.index.schema.document import IndexedDocument, SyncFields
from pipelines.index.schema.fields import Field
from pipelines.index.schema.seen import SeenFile
from pipelines.index.search.highlights.highlighter import Marks
from pipelines.index.search.highlights.snippet import Snippet
from pipelines.index.search.hits.copies import Copies
from pipelines.index.search.locations import LOCATION_FIELDS, HitLocation
from pipelines.index.search.syntax.intent import is_identifier

HIT_FIELDS = [
    *LOCATION_FIELDS,
    *(Field.NAME, Field.TITLE, Field.AUTHOR, Field.OWNER, Field.DESCRIPTION),
    *(Field.KIND, Field.EXTENSION, Field.MIME_TYPE, Field.SIZE, Field.UPDATED_AT),
    *(Field.STATUS, Field.REASON, Field.HELD_AT),
]

Locate = Callable[[IndexedDocument], HitLocation]


@dataclass(frozen=True)
class Hit:
    file: IndexedDocument
    """Has the `HIT_FIELDS`. Its `path`, `url` and `id` are masked, unless the request says otherwise."""
    title: Snippet
    name: Snippet
    snippets: list[Snippet]
    """From its body."""
    properties: dict[str, Snippet]
    """Those of its properties, and of its mapped or pushed fields, that match."""
    copies: int
    """How many more files have the same bytes, if copies are merged."""
    other_locations: list[HitLocation]
    seen: list[SeenFile] = field(repr=False)
    """The file and its other locations, for the audit."""
    missing: list[str] = field(default_factory=list)
    """The query's words that it lacks, apart from function words."""
    is_pinned: bool = False
    passage: tuple[int, int] | None = None
    """If it was found by meaning, the start and end in its text of the passage that is its snippet's match."""

    @property
    def is_held(self) -> bool:
        return self.file.sync.held_at is not None

    @property
    def notably_missing(self) -> list[str]:
        """The missing words to tell people of. A file that was found by meaning is expected to lack ordinary ones."""
        return list(filter(is_identifier, self.missing)) if self.passage else self.missing

    @property
    def summary(self) -> list[Snippet]:
        """The snippets or, for a file with no text, its stored description.

        If text was read but an ingest processor has removed it, the description may be a copy of its beginning.
        """
        had_text = self.file.extraction.status in ("ok", "truncated")
        return self.snippets or ([Snippet(self.file.description, [])] if self.file.description and not had_text else [])


def to_hit(file: IndexedDocument, copies: Copies, marks: Marks, locate: Locate) -> Hit:
    return Hit(
        # Its ancestors are left out, since their refs are paths in some sources.
        replace(file, **vars(locate(file)), copy_of=None, sync=SyncFields(held_at=file.sync.held_at)),
        marks.title,
        marks.name,
        marks.body,
        marks.properties,
        copies.count,
        list(map(locate, copies.first)),
        list(map(SeenFile.of, [file, *copies.first])),
    )
