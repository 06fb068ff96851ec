"""The settings and mappings with which our indexes are created."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple
from uuid import uuid4

from pipelines.index.raw import Json
from pipelines.index.schema.analysis import ANALYSIS
from pipelines.index.schema.embedding import VectorType
from pipelines.index.schema.fields import Field
from pipelines.index.schema.formats import FORMAT, STATE_FORMAT

KEYWORD = {"type": "keyword", "ignore_above": 8191}  # As many characters as are sure to fit in one term.
# What a bare word searches in Kibana, where it would otherwise match readers, reasons and parts of names too.
SEARCHED_BY_DEFAULT = [
    *("name", "title", "headings", "body", "properties", "path.text"),
    *("title.exact", "body.exact", "title.parts", "body.parts", "title.thai", "body.thai", "name.thai"),
]
NOT_INDEXED = {"type": "keyword", "index": False, "doc_values": False}
DATE = {"type": "date", "ignore_malformed": True}

STATE_MAPPING: Json = {"dynamic": False, "_meta": {"format": STATE_FORMAT}}
IDENTITIES_MAPPING = STATE_MAPPING | {"properties": dict.fromkeys(("source", "id", "names"), KEYWORD)}
TRASH_MAPPING = STATE_MAPPING | {
    "properties": {
        **dict.fromkeys(("source", "batch", "_allow_access_control"), KEYWORD),
        "document": {"type": "object", "enabled": False},
    }
}
AUDIT_MAPPING = STATE_MAPPING | {
    "properties": {
        **dict.fromkeys(("at", "expires_at"), DATE),
        **dict.fromkeys(("person", "channel", "action", "query_key", "_allow_access_control"), KEYWORD),
        "is_first_page": {"type": "boolean"},
        "total": {"type": "long"},
        "files": {"properties": dict.fromkeys(("source", "id", "identity", "path", "copy_of"), KEYWORD)},
    }
}


class VectorSupport(NamedTuple):
    """How a cluster indexes vectors."""

    field_type: VectorType
    can_omit_source: bool
    """Whether they can be left out of `_source`, where they would take thrice the space. Serverless forbids that."""


def _text(analyzer: str | None, ours: str) -> Json:
    if analyzer:
        return {"type": "text", "analyzer": analyzer}
    analyzers = {"analyzer": ours, "search_analyzer": f"{ours}_query", "search_quote_analyzer": f"{ours}_phrase"}
    return {"type": "text", **analyzers}


def _other_forms(analyzer: str | None) -> Json:
    """Return the subfields for the forms of a text beside its stems. An operator's analyzer replaces most of them."""
    if analyzer:
        return {"exact": {"type": "text", "analyzer": "standard"}}
    return {
        "exact": {"type": "text", "analyzer": "exact"},
        "parts": _text(None, "parts") | {"index_options": "freqs"},
        "thai": {"type": "text", "analyzer": "thai_words", "index_options": "offsets"},
    }


def searchable_fields(names: Collection[str], analyzer: str | None) -> Json:
    """Return the mappings that make `fields.<name>` searchable for each of these names.

    A value that is to be searchable but not stored there is copied in from `sync.unstored`.
    """
    forms = {"keyword": KEYWORD, "number": {"type": "double", "ignore_malformed": True}, "date": DATE}
    # OpenSearch highlights a field that others are copied to only if it is stored by itself.
    field = _text(analyzer, "prose") | {"index_options": "offsets", "store": True, "fields": forms}
    unstored = {name: NOT_INDEXED | {"copy_to": f"fields.{name}"} for name in names}
    return {
        "fields": {"properties": dict.fromkeys(names, field)},
        "sync": {"properties": {"unstored": {"properties": unstored}}},
    }


def definition(analyzer: str | None, vectors: VectorSupport | None = None) -> Json:
    """Return the settings and mappings for a source's new index, with the given analyzer or else our own."""
    text, forms = partial(_text, analyzer), _other_forms(analyzer)
    # Copied, so that a query needs only one clause for all properties.
    as_property = text("prose") | {"copy_to": "properties"}
    properties = {
        **dict.fromkeys(("source", "id", "type", "url", "extension", "mime_type"), KEYWORD),
        **dict.fromkeys(("kind", "copy_of"), KEYWORD),
        "owner": KEYWORD | {"fields": {"exact": forms["exact"]}},
        **dict.fromkeys(("created_by", "updated_by", "_allow_access_control", "_deny_access_control"), KEYWORD),
        "name": text("names") | {"fields": forms | {"keyword": KEYWORD}},
        "name_parts": KEYWORD if analyzer else {"type": "text", "analyzer": "name_parts"},
        "path": KEYWORD | {"fields": {"text": text("names")}},
        "thumbnail": NOT_INDEXED,
        "size": {"type": "long"},
        **dict.fromkeys(("created_at", "updated_at", "authored_at", "revised_at"), DATE),
        "title": text("prose") | {"fields": forms | {"keyword": KEYWORD}},
        **dict.fromkeys(("author", "subject", "keywords"), as_property | {"fields": {"keyword": KEYWORD}}),
        "description": text("prose"),
        "headings": text("prose"),  # They are in the body too, so their other forms would find nothing more.
        "properties": text("prose") | {"fields": forms},
        "language": KEYWORD,
        "page_count": {"type": "integer", "ignore_malformed": True},
        # With offsets, a long body is highlighted whole, and without being analysed again.
        "body": text("prose") | {"index_options": "offsets", "fields": forms},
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
    index = {
        "settings": {"query.default_field": SEARCHED_BY_DEFAULT} | ({} if analyzer else {"analysis": ANALYSIS}),
        "mappings": {
            "dynamic": False,
            "_meta": {"format": FORMAT, "id": uuid4().hex, "analyzer": analyzer},
            "properties": properties,
        },
    }
    if vectors:
        _add_vectors(index, vectors)
    return index


def _add_vectors(index: Json, vectors: VectorSupport) -> None:
    """The field for the vectors themselves is added with the first of them, since only then is their size known."""
    embedding = dict.fromkeys(("model", "key", "status"), KEYWORD) | {"retry_at": DATE}
    mappings = index["mappings"]
    mappings["_meta"]["vector_type"] = vectors.field_type
    mappings["properties"]["sync"]["properties"] |= {
        "embedding": {"properties": embedding},
        "vectors": {"properties": {"model": KEYWORD, "passages": {"type": "nested"}}},
    }
    if vectors.can_omit_source:
        mappings["_source"] = {"excludes": [Field.INDEXED_VECTORS]}
    if vectors.field_type == "knn_vector":
        index["settings"]["knn"] = True
