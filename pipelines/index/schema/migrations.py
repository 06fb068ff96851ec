"""What an index and its documents in an older format become in today's."""

from dataclasses import replace

from pipelines.index.raw import Json
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.schema.formats import IndexInfo
from pipelines.index.schema.mapping import VectorSupport, definition, searchable_fields

# An operator may have set these by hand. The rest of an index's settings are ours, or the cluster's own.
KEPT_SETTINGS = (
    *("number_of_shards", "number_of_replicas", "auto_expand_replicas", "refresh_interval", "max_result_window"),
    *("highlight", "mapping", "similarity", "default_pipeline", "final_pipeline"),
)


def migrated_definition(old: IndexInfo, old_settings: Json, vectors: VectorSupport | None) -> Json:
    """Return today's definition, with the old index's id, its analyzer, and all that an operator has added to it.

    With the same id, the source's cursor belongs to the new index from the very moment of the switch.
    """
    new = definition(old.analyzer, vectors)
    settings, mappings = new["settings"], new["mappings"]
    settings |= {name: old_settings[name] for name in KEPT_SETTINGS if name in old_settings}
    for kind, parts in old_settings.get("analysis", {}).items():  # The operator's fields may need any of them.
        ours = settings.get("analysis", {})
        settings["analysis"] = ours | {kind: parts | ours.get(kind, {})}
    for name, ours in mappings["properties"].items():
        if subfields := old.properties.get(name, {}).get("fields"):
            mappings["properties"][name] = ours | {"fields": subfields | ours.get("fields", {})}
    added = searchable_fields(old.fields, old.analyzer)
    mappings["properties"] = old.properties | mappings["properties"] | {Field.MAPPED: added[Field.MAPPED]}
    mappings["properties"][Field.SYNC]["properties"] |= added[Field.SYNC]["properties"]
    mappings["_meta"]["id"] = old.id
    return new


def migrated_document(old: IndexedDocument) -> IndexedDocument:
    """Return a document with the fields that its format lacks. All that the ingest pipeline made of it stays."""
    return replace(old, sync=old.sync.with_size())
