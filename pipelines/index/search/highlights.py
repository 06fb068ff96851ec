"""Finds files for a person's query."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.index.cluster import Json
from pipelines.index.search.parse import with_synonyms
from pipelines.index.search.scope import Scope

SHOWN = ["source", "id", "path", "name", "title", "author", "url", "mime_type", "size", "updated_at"]
# Stored text holds no control characters, so it cannot forge these. The cluster would trim lower ones off.
MATCH_START, MATCH_END = "\x91", "\x92"
MARKS = {"pre_tags": [MATCH_START], "post_tags": [MATCH_END]}
COMPARABLE_SCORES = "dfs_query_then_fetch"  # Between sources.


@dataclass(frozen=True)
class Snippet:
    text: str
    matches: list[tuple[int, int]]

    @classmethod
    def from_marked(cls, marked: str) -> "Snippet":
        text, matches = "", []
        pieces = re.split(f"[{MATCH_START}{MATCH_END}]", marked.replace(MATCH_END + MATCH_START, ""))
        for position, piece in enumerate(pieces):
            if position % 2:
                matches.append((len(text), len(text) + len(piece)))
            text += piece
        return cls(text, matches)

    def pieces(self) -> list[tuple[str, bool]]:
        """Its text in order, and whether each piece is a match."""
        edges = [0, *(edge for match in self.matches for edge in match), len(self.text)]
        return [(self.text[edges[n] : edges[n + 1]], n % 2 == 1) for n in range(len(edges) - 1)]


@dataclass(frozen=True)
class Hit:
    fields: Json
    snippets: list[Snippet]


@dataclass(frozen=True)
class Results:
    total: int
    hits: list[Hit]


def search(scope: Scope, terms: Sequence[str], limit: int) -> Results:
    if not scope.indexes:
        return Results(0, [])
    result = scope.search(
        scope.match_query(terms),
        highlight=highlighting(scope, terms),
        source=[*SHOWN, "extraction.status", "extraction.reason", "sync.held_at"],
        size=limit,
        track_total_hits=True,
        search_type=COMPARABLE_SCORES,
    )
    for hit in result["hits"]["hits"]:
        hit["_source"]["held"] = "held_at" in hit["_source"].pop("sync", {})
    hits = [Hit(dict.fromkeys(SHOWN) | hit["_source"], snippets(hit, "body")) for hit in result["hits"]["hits"]]
    return Results(result["hits"]["total"]["value"], hits)


def highlighting(scope: Scope, terms: Sequence[str]) -> Json:
    wordings = [wording for concept in with_synonyms(terms, scope.synonyms) for wording in concept]
    fields: dict[str, Json] = {
        "body": {"fragment_size": 160, "number_of_fragments": 2, "no_match_size": 160},
        "title": {"number_of_fragments": 0},
    }
    for name, options in fields.items():
        phrases: list[Json] = [{"match_phrase": {name: wording}} for wording in wordings]
        options["highlight_query"] = {"bool": {"should": phrases}}
    return {"fields": fields, **MARKS}


def snippets(hit: Json, field: str) -> list[Snippet]:
    return [Snippet.from_marked(text) for text in hit.get("highlight", {}).get(field, [])]
