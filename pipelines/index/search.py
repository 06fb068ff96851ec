"""Finds files for a person's query."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pipelines.index.cluster import Cluster, Json
from pipelines.index.documents import FILES, SourceIndex
from pipelines.index.readers import reader_filter

FIELDS = ["title^3", "name^3", "headings^2", "body", "properties^0.5", "path.text^0.3"]
SHOWN = ["source", "id", "path", "name", "title", "author", "url", "mime_type", "size", "updated_at"]
TERM = re.compile(r'["“„]([^"“”„]+)["“”]|(\S+)')
# A cluster takes 1,024 clauses, and each word, sign, or Chinese or Japanese character can cost us 16.
WORD = re.compile(r"[^\W\u2e80-\U0003ffff]{1,30}|\S")
MOST_WORDS = 60
# Stored text holds no control characters, so it cannot forge these.
MATCH_START, MATCH_END = "\x02", "\x03"


class QueryError(Exception):
    """The query cannot be run as it is."""


@dataclass(frozen=True)
class Snippet:
    text: str
    matches: list[tuple[int, int]]


@dataclass(frozen=True)
class Hit:
    fields: Json
    snippets: list[Snippet]


@dataclass(frozen=True)
class Results:
    total: int
    hits: list[Hit]


def search(
    cluster: Cluster,
    indexes: Sequence[SourceIndex],
    terms: Sequence[str],
    limit: int,
    principals: Collection[str] | None,
) -> Results:
    """Files that hold every term, of those that these principals may read. None is the operator, who sees all."""
    if not indexes:
        return Results(0, [])
    own_analysis = not any(index.concrete.analyzer for index in indexes)
    whole_query = {
        "multi_match": {"query": " ".join(terms), "type": "phrase", "fields": ["title^3", "name^3", "body"], "slop": 2}
    }
    result = cluster.search(
        [index.alias for index in indexes],
        query={
            "bool": {
                "filter": [FILES] if principals is None else [FILES, reader_filter(principals)],
                # A term of which analysis leaves nothing, such as a dash, rules out nothing, but finds nothing alone.
                "must": [
                    *(_anywhere(term, own_analysis, if_no_words="all") for term in terms),
                    {"bool": {"should": [_anywhere(term, own_analysis, if_no_words="none") for term in terms]}},
                ],
                "should": whole_query,
            }
        },
        highlight={
            "fields": {"body": {"fragment_size": 160, "number_of_fragments": 2, "no_match_size": 160}},
            "highlight_query": {"bool": {"should": [{"match_phrase": {"body": term}} for term in terms]}},
            "pre_tags": [MATCH_START],
            "post_tags": [MATCH_END],
        },
        source=[*SHOWN, "extraction.status", "extraction.reason", "sync.held_at"],
        size=limit,
        track_total_hits=True,
        search_type="dfs_query_then_fetch",  # Or scores from different sources would not be comparable.
    )
    for hit in result["hits"]["hits"]:
        hit["_source"]["held"] = "held_at" in hit["_source"].pop("sync", {})
    hits = [
        Hit(
            dict.fromkeys(SHOWN) | hit["_source"], [_snippet(text) for text in hit.get("highlight", {}).get("body", [])]
        )
        for hit in result["hits"]["hits"]
    ]
    return Results(result["hits"]["total"]["value"], hits)


def terms_of(query: str) -> list[str]:
    """Its words and quoted phrases. Nothing else in a query has a special meaning."""
    if len(WORD.findall(query)) > MOST_WORDS:
        raise QueryError(f"A query can have at most {MOST_WORDS} words, signs, or Chinese or Japanese characters.")
    query = unicodedata.normalize("NFC", query.encode(errors="replace").decode())
    if not (terms := [phrase or word for phrase, word in TERM.findall(query)]):
        raise QueryError("The query is empty. Give a word to search for.")
    return list(dict.fromkeys(terms))


def wildcard_literal(text: str) -> str:
    """The pattern that matches just this text."""
    return re.sub(r"[*?\\]", r"\\\g<0>", text)


def _anywhere(term: str, own_analysis: bool, if_no_words: str) -> Json:
    # As a phrase even when it is one word to its reader: to the index, a Japanese word is a run of characters.
    in_text = {"multi_match": {"query": term, "type": "phrase", "fields": FIELDS, "zero_terms_query": if_no_words}}
    in_name: list[Json] = [{"match_phrase": {"name_parts": term}}]
    if not own_analysis:  # A slower way, which needs no analyzer of ours.
        in_name.append({"wildcard": {"name_parts": {"value": f"*{wildcard_literal(term)}*", "case_insensitive": True}}})
    return {"bool": {"should": [in_text, {"constant_score": {"filter": {"bool": {"should": in_name}}}}]}}


def _snippet(marked: str) -> Snippet:
    text, matches = "", []
    for position, piece in enumerate(
        re.split(f"[{MATCH_START}{MATCH_END}]", marked.replace(MATCH_END + MATCH_START, ""))
    ):
        if position % 2:
            matches.append((len(text), len(text) + len(piece)))
        text += piece
    return Snippet(text, matches)
