"""Normalizing a file's properties, and choosing its title."""

import pytest

from pipelines.extract.content import Content
from pipelines.extract.fields import public_fields
from pipelines.extract.properties import MAX_CHARACTERS, normalized


@pytest.mark.parametrize("date", ["", "0000-00-00T00:00:00", "last Tuesday", "+99999-01-01", "1601-01-01T00:00:00Z"])
def test_an_unusable_date_is_left_out(date):
    assert "authored_at" not in normalized({"dcterms:created": [date]})[0]
    assert normalized({"dcterms:created": [date, "2026:07:06 09:00:00"]})[0]["authored_at"] == [
        "2026-07-06T09:00:00+00:00"
    ]


@pytest.mark.parametrize("name", ["dc:creator", "Author", "ARTIST"])
def test_a_common_property_has_one_name_in_every_format(name):
    assert normalized({name: [" Fleet\noffice "]}) == ({"author": ["Fleet office"], name: ["Fleet office"]}, False)


def test_what_a_parser_says_of_its_own_work_is_left_out():
    assert normalized({"X-TIKA:parse_time_millis": ["3"], "FileName": ["file"], "Flash": ["true"]}) == ({}, False)


def test_too_many_properties_are_cut():
    properties, were_cut = normalized({"first": ["x" * 2 * MAX_CHARACTERS], "second": ["y"]})

    assert (properties, were_cut) == ({"first": ["x" * MAX_CHARACTERS]}, True)


@pytest.mark.parametrize(
    ("stored", "lead", "title"),
    [
        ("Harbour rules", "First line", "Harbour rules"),
        ("Microsoft Word - rules.doc", "First line", "First line"),
        ("x", None, "rules.pdf"),
    ],
)
def test_the_title_is_the_stored_one_then_the_lead_then_the_name(stored, lead, title):
    content = Content("ok", "", properties={"title": [stored]}, lead=lead)

    assert public_fields(content, "rules.pdf")["title"] == title
