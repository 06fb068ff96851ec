"""The mapping, the record and the field names describe one layout, and must agree."""

import dataclasses

from connectors.principals import GROUP, USER
from pipelines.index import ElasticsearchSettings
from pipelines.index.schema.document import ExtractionFields, IndexedDocument, SyncFields
from pipelines.index.schema.embedding import Embedding
from pipelines.index.schema.fields import Field
from pipelines.index.schema.mapping import VectorSupport, definition
from pipelines.index.schema.readers import ANY_GROUP, Viewer
from pipelines.index.schema.state_keys import person_key, sessions_key, source_keys


def mapped_names(mapping, prefix=""):
    for name, field in (mapping.get("properties", {}) | mapping.get("fields", {})).items():
        yield prefix + name
        yield from mapped_names(field, f"{prefix}{name}.")


def stored_names():
    nested = {"sync": SyncFields(), "extraction": ExtractionFields(status="ok")}
    document = IndexedDocument(
        **{field.name: "" for field in dataclasses.fields(IndexedDocument)} | nested | {"foreign": {}}
    )
    return {*document.to_json(), *(f"{name}.{part}" for name, one in nested.items() for part in type(one).model_fields)}


MAPPED = set(mapped_names(definition(None)["mappings"]))
SUBFIELDS = {name for name in MAPPED if name.endswith((".keyword", ".text", ".exact", ".parts", ".thai"))}


def test_every_mapped_field_is_one_that_documents_have():
    assert MAPPED - SUBFIELDS - stored_names() == set()


def test_every_public_field_is_mapped_but_for_those_that_are_added_as_they_appear():
    assert {name for name in stored_names() - MAPPED if not name.startswith("sync.")} == {"fields"}


def test_every_name_in_a_query_exists():
    of_vectors = set(mapped_names(definition(None, VectorSupport("knn_vector", True))["mappings"]))
    of_embedding = {f"{Field.EMBEDDING}.{name}" for name in Embedding.model_fields}

    assert set(Field) - stored_names() - of_vectors - of_embedding == set()


def test_the_states_keys_are_those_that_were_released():
    kinds = {"cursor", "history", "rules", "outage", "deletions", "reconcile-lease", "fill-lease", "rebuild-lease"}

    assert set(source_keys("files")) >= {f"{kind}:files" for kind in kinds}
    assert sessions_key(None) == "sessions:operator"
    assert person_key("files", "bob@example.com").startswith("person:files:5ff860bf1190596c")


def test_the_pattern_for_any_group_follows_the_connectors_syntax_though_it_cannot_import_it():
    viewer = Viewer(frozenset(), unconfirmed=frozenset({ANY_GROUP}))

    assert GROUP.of("*") == ANY_GROUP
    assert (viewer.may_have(GROUP.of("hr@example.com")), viewer.may_have(USER.of("hr@example.com"))) == (True, False)


def test_the_pipelines_default_name_is_the_one_workplace_search_used():
    assert ElasticsearchSettings().pipeline == "ent_search_connector"
