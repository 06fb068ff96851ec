"""The shape of a source's index."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Self
from uuid import uuid4

from pipelines.index.cluster import ClusterError, Json

FORMAT = 3
"""The version of everything we store. Raise it, with a migration, when earlier data would be misread."""

KEYWORD = {"type": "keyword", "ignore_above": 8191}  # As many characters as are sure to fit in one term.
# By a bare word in Discover. Left to itself it would match readers, reasons and any three letters of a name too.
SEARCHED_BY_DEFAULT = ["name", "title", "headings", "body", "properties", "path.text"]
NOT_INDEXED = {"type": "keyword", "index": False, "doc_values": False}
DATE = {"type": "date", "ignore_malformed": True}


def _analyzer(*, cjk: str, splitter: str = "split_words") -> Json:
    return {
        "char_filter": ["no_combining_accents", splitter],
        "tokenizer": "standard",
        "filter": ["cjk_width", "english_possessive", "lowercase_with_greek", "asciifolding", cjk, "english_stem"],
    }


# Chinese and Japanese have no spaces, so their words are found as runs of overlapping pairs of characters.
# Single characters are indexed too, which finds one-character words and keeps the positions in a phrase exact.
ANALYSIS: Json = {
    "char_filter": {
        "no_combining_accents": {"type": "pattern_replace", "pattern": "[\\u0300-\\u036f]", "replacement": ""},
        # The standard tokenizer would keep first.last and part_number whole.
        "split_words": {"type": "pattern_replace", "pattern": "_|\\.(?=\\p{L})", "replacement": " "},
        "split_names": {"type": "pattern_replace", "pattern": "[_.]", "replacement": " "},
    },
    "tokenizer": {"trigrams": {"type": "ngram", "min_gram": 3, "max_gram": 3}},
    "filter": {
        "cjk_pairs_and_singles": {"type": "cjk_bigram", "output_unigrams": True},
        "lowercase_with_greek": {"type": "lowercase", "language": "greek"},  # Which also takes off its accents.
        "english_possessive": {"type": "stemmer", "language": "possessive_english"},
        "english_stem": {"type": "stemmer", "language": "porter2"},
    },
    "analyzer": {
        "prose": _analyzer(cjk="cjk_pairs_and_singles"),
        "prose_query": _analyzer(cjk="cjk_bigram"),
        "names": _analyzer(cjk="cjk_pairs_and_singles", splitter="split_names"),
        "names_query": _analyzer(cjk="cjk_bigram", splitter="split_names"),
        "name_parts": {"tokenizer": "trigrams", "filter": ["cjk_width", "lowercase", "asciifolding"]},
    },
}


def _text(analyzer: str | None, ours: str) -> Json:
    if analyzer:
        return {"type": "text", "analyzer": analyzer}
    return {"type": "text", "analyzer": ours, "search_analyzer": f"{ours}_query", "search_quote_analyzer": ours}


def searchable_fields(names: Collection[str], analyzer: str | None) -> Json:
    """What makes `fields.<name>` searchable. A value that is not to be stored there is copied in from `sync`."""
    forms = {"keyword": KEYWORD, "number": {"type": "double", "ignore_malformed": True}, "date": DATE}
    field = _text(analyzer, "prose") | {"fields": forms}
    unstored = {name: NOT_INDEXED | {"copy_to": f"fields.{name}"} for name in names}
    return {
        "fields": {"properties": dict.fromkeys(names, field)},
        "sync": {"properties": {"unstored": {"properties": unstored}}},
    }


def definition(analyzer: str | None) -> Json:
    """Settings and mappings for a new index, with the given analyzer or else our own."""

    text = partial(_text, analyzer)
    # So that a query needs one clause for them all.
    as_property = text("prose") | {"copy_to": "properties"}
    properties = {
        **dict.fromkeys(("source", "id", "type", "url", "extension", "mime_type"), KEYWORD),
        **dict.fromkeys(("kind", "owner", "copy_of"), KEYWORD),
        **dict.fromkeys(("created_by", "updated_by", "_allow_access_control", "_deny_access_control"), KEYWORD),
        "name": text("names") | {"fields": {"keyword": KEYWORD}},
        "name_parts": KEYWORD if analyzer else {"type": "text", "analyzer": "name_parts"},
        "path": KEYWORD | {"fields": {"text": text("names")}},
        "thumbnail": NOT_INDEXED,
        "size": {"type": "long"},
        **dict.fromkeys(("created_at", "updated_at", "authored_at", "revised_at"), DATE),
        "title": text("prose") | {"fields": {"keyword": KEYWORD}},
        **dict.fromkeys(("author", "subject", "keywords"), as_property | {"fields": {"keyword": KEYWORD}}),
        "description": text("prose"),
        "headings": text("prose"),
        "properties": text("prose"),
        "language": KEYWORD,
        "page_count": {"type": "integer", "ignore_malformed": True},
        # With offsets, a long body is highlighted whole, and without being analysed again.
        "body": text("prose") | {"index_options": "offsets"},
        "extraction": {
            "properties": {
                **dict.fromkeys(("status", "reason", "key", "conditions"), KEYWORD),
                "attempts": {"type": "integer"},
                "retry_at": DATE,
            }
        },
        "sync": {
            "properties": {
                **dict.fromkeys(("ref", "parent", "ancestors", "recheck"), KEYWORD),
                **dict.fromkeys(("readers_until", "held_at", "pushed_at"), DATE),
                **{name: {"type": "long", "index": False} for name in ("copy_hash", "size")},
            }
        },
    }
    return {
        "settings": {"query.default_field": SEARCHED_BY_DEFAULT} | ({} if analyzer else {"analysis": ANALYSIS}),
        "mappings": {
            "dynamic": False,
            "_meta": {"format": FORMAT, "id": uuid4().hex, "analyzer": analyzer},
            "properties": properties,
        },
    }


@dataclass(frozen=True)
class IndexInfo:
    """An index that exists, in a format that we can use."""

    name: str
    id: str
    """Our own, since Serverless need not show an index's UUID."""
    analyzer: str | None
    fields: frozenset[str]
    """The searchable ones under `fields`."""

    @classmethod
    def described_by(cls, name: str, description: Json) -> Self:
        meta = description["mappings"].get("_meta", {})
        if not isinstance(version := meta.get("format"), int):
            raise ClusterError(f"The index {name} is not docferry's. Choose another `elasticsearch.index_prefix`.")
        if version > FORMAT:
            raise ClusterError(
                f"The index {name} has format {version}, and this docferry knows {FORMAT}. Upgrade docferry."
            )
        if version < FORMAT:
            raise ClusterError(
                f"The index {name} has format {version}, which no release has. Delete it, and sync again."
            )
        fields = description["mappings"].get("properties", {}).get("fields", {}).get("properties", {})
        return cls(name, meta.get("id", ""), meta.get("analyzer"), frozenset(fields))
