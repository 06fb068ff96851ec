import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.extract.content import Content
from pipelines.index.schema.document import IndexedDocument, document_id
from sync.model.codec import decode, encode
from sync.model.document import Document, ExtractionResult
from sync.model.placement import EffectiveAcl, Placer
from tests.support.items import ANN, BOB, file, read, shared_with

RECORDING = map(json.loads, (Path(__file__).parents[2] / "data/format-3.ndjson").read_text("utf-8").splitlines())
RELEASED = {f"{one['index']}/{one['id']}": one["source"] for one in RECORDING if "sync" in one.get("source", ())}


def to_json(document, source="files"):
    return json.loads(json.dumps(encode(document, source).to_json()))


def from_json(stored):
    return decode(IndexedDocument.from_json(stored))


@pytest.mark.parametrize("stored", RELEASED.values(), ids=RELEASED)
def test_what_format_3_stored_is_read_whole(stored):
    written = to_json(from_json(stored), stored["source"])

    assert written["sync"]["item"] == stored["sync"]["item"], "or every job would take the file for a changed one"
    assert written["sync"]["place"] == stored["sync"]["place"]
    for name in ("id", "path", "title", "body", "thumbnail", "fields", "extraction", "_allow_access_control"):
        assert written.get(name) == stored.get(name)


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(
    st.text(min_size=1),
    st.text(min_size=1),
    st.dictionaries(st.text("a.:_ é"), st.lists(st.text())),
    st.sets(st.text()),
)
def test_any_document_comes_back_as_it_was_written(name, body, properties, readers):
    item = file("id", access=shared_with(*readers)).model_copy(update={"name": name.replace("/", "")})
    content = Content("ok", "Read.", body=body, properties=properties, conditions=["text=on"])
    result = ExtractionResult(content, "key", 2, datetime(2026, 7, 31, tzinfo=UTC))
    document = Document(item, Placer().place(item), result)

    assert from_json(to_json(document)) == document


def test_a_pending_file_says_so_and_keeps_what_was_read_before():
    stored = to_json(document := replace(read(file("a")), pending=True))

    assert (stored["extraction"]["status"], stored["body"], from_json(stored)) == ("pending", "text", document)


def test_a_processor_may_change_any_public_field_but_the_body():
    stored = to_json(document := read(file("a", access=shared_with(ANN))))

    assert from_json(stored | {"title": ["x"], "path": None, "size": "big", "their_own": 1}) == document


def test_a_thumbnail_comes_back():
    document = replace(read(file("a")), result=ExtractionResult(Content("ok", "Read.", body="text", thumbnail="cGl4")))

    assert from_json(to_json(document)) == document


def test_while_a_file_waits_to_be_checked_it_is_stored_for_its_earlier_readers_alone():
    item = file("a", access=shared_with(ANN, BOB))
    document = replace(read(item), pending=True, text_audience=EffectiveAcl(readers={ANN}))

    stored = to_json(document)

    assert (stored["_allow_access_control"], from_json(stored)) == ([ANN], document)


def test_denials_and_the_end_of_a_grant_are_stored_where_queries_find_them():
    end = datetime(2999, 1, 1, tzinfo=UTC)
    document = read(file("a", access=shared_with(denies={BOB}, expiring={(ANN, end)})))

    assert to_json(document)["_deny_access_control"] == [BOB]
    assert encode(document, "files").sync.readers_until == end


def test_no_readers_are_stored_as_nobody_and_not_as_an_empty_list():
    assert to_json(read(file("a")))["_allow_access_control"] == ["nobody"]


@pytest.mark.parametrize(
    ("item", "field", "value"),
    [
        (file("Plan.PDF"), "extension", "pdf"),
        (file("v1.2 notes", exported=True), "extension", None),
        (file("a b#.txt", url="https://files.example.com{path}"), "url", "https://files.example.com/a%20b%23.txt"),
        (file("a", updated_by="bob", created_by="ann"), "owner", "ann"),
        (file("a"), "copy_of", "files:a"),
    ],
)
def test_public_fields_are_derived_from_the_item(item, field, value):
    assert to_json(read(item)).get(field) == value


def test_an_id_that_is_too_long_for_the_cluster_is_hashed():
    assert (document_id("é" * 256), len(document_id("é" * 257))) == ("é" * 256, 64)
