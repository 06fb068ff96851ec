"""Interpreting Tika's records of a file."""

import pytest

from pipelines.extract.tika import response
from pipelines.extract.tika.client import FAILURE

TRACE = "org.apache.tika.TikaException: outer\n\tat a.B\nCaused by: java.io.IOException: bad header\n\tat c.D"


def record(markup="", mime_type="application/zip"):
    return {"Content-Type": f"{mime_type}; charset=UTF-8", "X-TIKA:content": f"<title>Head</title><body>{markup}"}


def member(name, markup, depth=1):
    place = {"X-TIKA:embedded_id_path": f"/{name}", "X-TIKA:embedded_depth": str(depth)}
    return record(markup, "text/plain") | place | {"resourceName": name}


def test_blocks_become_lines_and_headings_are_kept():
    result = response.to_result([record("<h1>Fuel &amp; oil</h1><p>die<b>sel</b></p>", "text/rtf")], depth=0)

    assert (result.mime_type, result.text, result.headings) == ("text/rtf", "Fuel & oil\ndiesel\n", ["Fuel & oil"])
    assert result.problem is None


@pytest.mark.parametrize(
    ("own", "status", "words"),
    [
        (record() | {"X-TIKA:Parsed-By": response.NO_PARSER}, "unsupported", "application/zip"),
        (record() | {FAILURE: response.LOCKED}, "encrypted", "password"),
        (record() | {FAILURE: TRACE}, "failed", ": bad header"),
        (record("<p>words</p>") | {FAILURE: TRACE}, "truncated", ": bad header"),
    ],
)
def test_a_failure_in_a_record_gives_a_status_and_its_cause(own, status, words):
    problem = response.to_result([own], depth=0).problem

    assert (problem.status, words in problem.reason) == (status, True)


def test_a_member_that_is_named_like_a_secret_gives_no_text():
    result = response.to_result([record(), member(".env", "hunter2"), member("memo", "words")], depth=0)

    assert (result.whole_text().split(), result.note) == (["words"], response.SECRET_MEMBER)


def test_nesting_counts_from_the_outermost_file():
    records = [record(), member("near", "kept", depth=1), member("far", "lost", depth=2)]

    result = response.to_result(records, depth=response.MAX_NESTING - 1)

    assert (result.whole_text().split(), result.problem.status) == (["kept"], "truncated")


def test_each_row_of_a_table_is_one_line():
    head, row = (
        "<thead>\t<th>Boat</th>\t<th>Seats</th></thead>",
        "<tr>\t<td><p>Tern</p>\n</td>\t<td><p>40</p>\n</td></tr>\n",
    )

    text = response.text_of({"X-TIKA:content": f"<body><table>{head}<tbody>{row}{row}</tbody></table>"})

    assert text.strip() == "Boat\tSeats\nTern\t40\nTern\t40"
