"""Reading records from JSON files as people save them."""

import gzip
import io
import json

import pytest

from sync.custom import json_file

RECORDS = [{"id": number, "body": 'é "[{,\u2028' * 200, "results": [1]} for number in range(30)]
LINES = [json.dumps(one, ensure_ascii=False) for one in RECORDS]
PAGES = [{"meta": {}, "results": part} for part in (RECORDS[:10], RECORDS[10:])]


def read(data):
    return list(json_file.read_entries(io.BufferedReader(io.BytesIO(data))))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "\r\n\r\n".join(LINES),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "[\n" + ",\n".join(LINES) + "\n]",
        "\n".join(map(json.dumps, PAGES)),
        "\n".join(json.dumps(page, indent=2) for page in PAGES),
    ],
    ids=["lines", "array", "indented array", "array of lines", "pages", "indented pages"],
)
def test_every_layout_gives_the_same_records(text, encoding):
    assert [entry.value for entry in read(text.encode(encoding))] == RECORDS


@pytest.mark.parametrize("bad", [b'{"id": 1, "a": "cut', b'{"id": 1}, "_allow_permissions": ["a"]}', b"oops", b"{"])
def test_a_bad_line_spoils_no_other(bad):
    entries = read(b"\n".join([bad, b'{"id": 2}', b"", bad, b'{"id": 5}']))

    assert [entry.value or entry.place for entry in entries] == ["line 1", {"id": 2}, "line 4", {"id": 5}]


@pytest.mark.parametrize("rest", [b"", b', {"id": 2', b', {"id": 2}, "_allow_permissions": ["a"]}]'])
def test_a_broken_array_is_reported_where_it_breaks(rest):
    first, second = read(b'[\n{"id": 1}\n' + rest)

    assert (first.value, second.value, second.place[:6], bool(second.problem)) == ({"id": 1}, None, "line 3", True)


@pytest.mark.parametrize("text", ["\n".join(LINES * 20), json.dumps(RECORDS * 20)], ids=["lines", "array"])
def test_a_file_is_read_only_as_far_as_needed(text):
    file = io.BufferedReader(io.BytesIO(text.encode()))

    next(entries := json_file.read_entries(file))

    assert file.tell() < len(text) / 5
    assert sum(1 for _ in entries) == 599


def test_a_compressed_file_gets_one_message():
    (entry,) = read(gzip.compress("\n".join(LINES).encode()))

    assert "compressed" in entry.problem
