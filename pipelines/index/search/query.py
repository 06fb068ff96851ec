"""Builds the query that matches and ranks files for a list of terms."""

from collections import defaultdict
from collections.abc import Sequence

from pipelines.index.raw import Json
from pipelines.index.schema.clauses import FOLDERS, wildcard_literal
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.search.locations import MAX_FOLDERS
from pipelines.index.search.scope import Scope
from pipelines.index.search.synonyms import with_synonyms

PHRASE_FIELDS = [f"{Field.TITLE}^3", f"{Field.NAME}^3", Field.BODY]
TERM_FIELDS = [*PHRASE_FIELDS, f"{Field.HEADINGS}^2", f"{Field.PROPERTIES}^0.5"]
FOLDER_BOOST = 0.3


def match_query(scope: Scope, terms: Sequence[str]) -> Json:
    """Match the files that have every term or a synonym of it, and rank higher those that have them side by side."""
    if not terms:
        return {"match_all": {}}
    concepts = list(with_synonyms(terms, scope.synonyms))
    in_folders = _in_readable_folders(scope, concepts)

    def anywhere(number: int, zero_terms_query: str) -> Json:
        in_file = [clause for wording in concepts[number] for clause in _in_file(scope, wording, zero_terms_query)]
        return {"bool": {"should": [*in_file, *in_folders[number]]}}

    numbers = range(len(concepts))
    return {
        "bool": {
            "must": [anywhere(number, zero_terms_query="all") for number in numbers],
            # A term of which analysis leaves nothing, such as a dash, rules out nothing, but finds nothing alone.
            "filter": {"bool": {"should": [anywhere(number, zero_terms_query="none") for number in numbers]}},
            "should": {"multi_match": {"query": " ".join(terms), "type": "phrase", "fields": PHRASE_FIELDS, "slop": 2}},
        }
    }


def _in_file(scope: Scope, term: str, zero_terms_query: str) -> list[Json]:
    """Return clauses that match a term in a file's text and in any part of its name."""
    fields = [*TERM_FIELDS, f"{Field.PATH_WORDS}^{FOLDER_BOOST}"] if scope.viewer.is_operator else TERM_FIELDS
    # Even one word is a phrase, since a Japanese word is indexed as a run of characters.
    in_text = {"multi_match": {"query": term, "type": "phrase", "fields": fields, "zero_terms_query": zero_terms_query}}
    in_name: list[Json] = [{"match_phrase": {Field.NAME_PARTS: term}}]
    if scope.has_own_analyzer:  # A wildcard is slower, but needs no analyzer of ours.
        pattern = {"value": f"*{wildcard_literal(term)}*", "case_insensitive": True}
        in_name.append({"wildcard": {Field.NAME_PARTS: pattern}})
    return [in_text, {"constant_score": {"filter": {"bool": {"should": in_name}}}}]


def _in_readable_folders(scope: Scope, concepts: list[list[str]]) -> dict[int, list[Json]]:
    """Return clauses, by the number of each concept, that match the files below a folder with it in its name.

    A person cannot be matched against paths, since a path can name folders that they may not open.
    """
    clauses: dict[int, list[Json]] = defaultdict(list)
    if scope.viewer.is_operator:
        return clauses
    named = [
        {"bool": {"should": [{"match_phrase": {Field.NAME: one}} for one in wordings], "_name": str(number)}}
        for number, wordings in enumerate(concepts)
    ]
    found = scope.search({"bool": {"should": named}}, FOLDERS, source=[Field.SOURCE, Field.REF], size=MAX_FOLDERS)
    refs = defaultdict(list)
    for hit in found["hits"]["hits"]:
        folder = IndexedDocument.from_json(hit["_source"])
        for number in hit["matched_queries"]:
            refs[int(number), folder.source].append(folder.sync.ref)
    for (number, source), folders in refs.items():
        below = {"bool": {"filter": [{"term": {Field.SOURCE: source}}, {"terms": {Field.ANCESTORS: folders}}]}}
        clauses[number].append({"constant_score": {"filter": below, "boost": FOLDER_BOOST}})
    return clauses
