"""Snippets of a hit's text, with the matching words marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field
from pipelines.index.search.scope import Scope
from pipelines.index.search.synonyms import with_synonyms

# Stored text holds no control characters, so it cannot forge these. The cluster would trim lower ones off.
MATCH_START, MATCH_END = "\x91", "\x92"
MARKS = {"pre_tags": [MATCH_START], "post_tags": [MATCH_END]}


@dataclass(frozen=True)
class Snippet:
    text: str
    matches: list[tuple[int, int]]
    """The start and end offset of each match."""

    @classmethod
    def from_marked(cls, marked: str) -> Self:
        text, matches = "", []
        pieces = re.split(f"[{MATCH_START}{MATCH_END}]", marked.replace(MATCH_END + MATCH_START, ""))
        for position, piece in enumerate(pieces):
            if position % 2:
                matches.append((len(text), len(text) + len(piece)))
            text += piece
        return cls(text, matches)

    def pieces(self) -> list[tuple[str, bool]]:
        """Split the text at the matches, and tell of each piece whether it is one."""
        edges = [0, *(edge for match in self.matches for edge in match), len(self.text)]
        return [(self.text[edges[n] : edges[n + 1]], n % 2 == 1) for n in range(len(edges) - 1)]


def highlight_options(scope: Scope, terms: Sequence[str]) -> Json:
    """Ask for the whole title and two passages of the body, with the terms and their synonyms marked."""
    wordings = [wording for concept in with_synonyms(terms, scope.synonyms) for wording in concept]
    fields: dict[str, Json] = {
        Field.BODY: {"fragment_size": 160, "number_of_fragments": 2, "no_match_size": 160},
        Field.TITLE: {"number_of_fragments": 0},
    }
    for name, options in fields.items():
        phrases: list[Json] = [{"match_phrase": {name: wording}} for wording in wordings]
        options["highlight_query"] = {"bool": {"should": phrases}}
    return {"fields": fields, **MARKS}


def snippets(hit: Json, field: Field) -> list[Snippet]:
    return [Snippet.from_marked(text) for text in hit.get("highlight", {}).get(field, [])]
