"""The part of the index that one person may search, and the queries over it."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from pipelines.index.cluster import Cluster, Json
from pipelines.index.search.parse import Synonyms, with_synonyms
from pipelines.index.search.readers import reader_filter
from pipelines.index.store.documents import EXCLUDED, FILES, SourceIndex

FIELDS = ["title^3", "name^3", "headings^2", "body", "properties^0.5"]
FOLDERS: Json = {"term": {"type": "folder"}}
FOLDER_BOOST = 0.3
MAX_FOLDERS = 2000


@dataclass(frozen=True)
class Scope:
    cluster: Cluster
    indexes: Sequence[SourceIndex]
    principals: Collection[str] | None = None
    """None is the operator, who sees all."""
    synonyms: Synonyms = ()
    unconfirmed: Collection[str] = ()
    """What else the person may be. That opens no file, but shuts those that deny it."""

    def search(self, query: Json, of: Json = FILES, **request: Any) -> Json:
        """Every search for a person goes through here, so no hit, count or suggestion can miss the reader filter."""
        readable = [] if self.principals is None else [reader_filter(self.principals, self.unconfirmed)]
        aliases = [index.alias for index in self.indexes]
        clauses = {"filter": [of, *readable], "must": query, "must_not": EXCLUDED}
        return self.cluster.search(aliases, query={"bool": clauses}, **request)

    def match_query(self, terms: Sequence[str]) -> Json:
        """Files that have every term, or a synonym of it."""
        if not terms:
            return {"match_all": {}}
        concepts = list(with_synonyms(terms, self.synonyms))
        in_folders = self._in_open_folders(concepts)

        def anywhere(number: int, if_no_words: str) -> Json:
            places = [place for wording in concepts[number] for place in self._places(wording, if_no_words)]
            return {"bool": {"should": [*places, *in_folders[number]]}}

        fields, numbers = ["title^3", "name^3", "body"], range(len(concepts))
        return {
            "bool": {
                "must": [anywhere(number, if_no_words="all") for number in numbers],
                # A term of which analysis leaves nothing, such as a dash, rules out nothing, but finds nothing alone.
                "filter": {"bool": {"should": [anywhere(number, if_no_words="none") for number in numbers]}},
                "should": {"multi_match": {"query": " ".join(terms), "type": "phrase", "fields": fields, "slop": 2}},
            }
        }

    def open_folders(self, refs: Collection[str]) -> set[tuple[str, str]]:
        """The source and path of each of these folders that the person may open."""
        found = self.search({"terms": {"sync.ref": list(refs)}}, FOLDERS, source=["source", "path"], size=MAX_FOLDERS)
        return {(hit["_source"]["source"], hit["_source"]["path"]) for hit in found["hits"]["hits"]}

    def _places(self, term: str, if_no_words: str) -> list[Json]:
        # As a phrase even when it is one word to its reader: to the index, a Japanese word is a run of characters.
        fields = FIELDS if self.principals is not None else [*FIELDS, f"path.text^{FOLDER_BOOST}"]
        in_text = {"multi_match": {"query": term, "type": "phrase", "fields": fields, "zero_terms_query": if_no_words}}
        in_name: list[Json] = [{"match_phrase": {"name_parts": term}}]
        if any(index.info.analyzer for index in self.indexes):  # A slower way, which needs no analyzer of ours.
            pattern = {"value": f"*{wildcard_literal(term)}*", "case_insensitive": True}
            in_name.append({"wildcard": {"name_parts": pattern}})
        return [in_text, {"constant_score": {"filter": {"bool": {"should": in_name}}}}]

    def _in_open_folders(self, concepts: list[list[str]]) -> dict[int, list[Json]]:
        """A path can name folders that the person cannot open, so they match through those that they can."""
        clauses: dict[int, list[Json]] = defaultdict(list)
        if self.principals is None:
            return clauses
        named = [
            {"bool": {"should": [{"match_phrase": {"name": one}} for one in wordings], "_name": str(number)}}
            for number, wordings in enumerate(concepts)
        ]
        found = self.search({"bool": {"should": named}}, FOLDERS, source=["source", "sync.ref"], size=MAX_FOLDERS)
        refs = defaultdict(list)
        for hit in found["hits"]["hits"]:
            for number in hit["matched_queries"]:
                refs[int(number), hit["_source"]["source"]].append(hit["_source"]["sync"]["ref"])
        for (number, source), folders in refs.items():
            below = {"bool": {"filter": [{"term": {"source": source}}, {"terms": {"sync.ancestors": folders}}]}}
            clauses[number].append({"constant_score": {"filter": below, "boost": FOLDER_BOOST}})
        return clauses


def wildcard_literal(text: str) -> str:
    """The pattern that matches just this text."""
    return re.sub(r"[*?\\]", r"\\\g<0>", text)
