"""Suggests files while a person types, by their titles and names."""

import re

from pipelines.index.raw import Json
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.schema.seen import SeenFile
from pipelines.index.search.facets import FilterQuery, Filters
from pipelines.index.search.locations import LOCATION_FIELDS, locator
from pipelines.index.search.query.words import WordMatcher, any_of
from pipelines.index.search.scope import Scope
from pipelines.index.search.syntax.terms import Prefix, Word

MAX_COMPLETIONS = 6
TYPED_LENGTHS = range(2, 61)
MAX_WORDS = 8
START_BOOST = 3


def completions(scope: Scope, typed: str, filters: Filters) -> list[tuple[IndexedDocument, SeenFile]]:
    """Return the best files whose title or name has each typed word, of which the last may be unfinished.

    Each has only a title, a name and a masked location, and comes with its true one.
    """
    words = [word for word in typed.split() if re.search(r"\w", word)]
    if scope.is_empty or len(typed.strip()) not in TYPED_LENGTHS or not 0 < len(words) <= MAX_WORDS:
        return []
    matcher = WordMatcher(scope, {Field.TITLE: 1, Field.NAME: 1}, is_detailed=False)
    *finished, last = words
    must: list[Json] = [matcher.match(Word(word)) for word in finished]
    must.append(any_of([matcher.match(Word(last)), matcher.match(Prefix(last))]))
    start = {"value": " ".join(words), "case_insensitive": True, "boost": START_BOOST}
    starts_so = [{"prefix": {field.keyword: start}} for field in (Field.TITLE, Field.NAME)]
    found = scope.search(
        {"bool": {"must": must, "should": starts_so, "filter": FilterQuery(scope, filters).to_json()}},
        collapse={"field": Field.COPY_OF},
        source=[*LOCATION_FIELDS, Field.TITLE, Field.NAME],
        sort=["_score", {Field.UPDATED_AT: "desc"}],
        size=MAX_COMPLETIONS,
        track_total_hits=False,
    )
    files = [IndexedDocument.from_hit(hit) for hit in found["hits"]["hits"]]
    locate = locator(scope, files)
    return [
        (IndexedDocument(title=file.title, name=file.name, **vars(locate(file))), SeenFile.of(file)) for file in files
    ]
