from types import SimpleNamespace

import pytest

from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.readers import ANY_GROUP, Viewer, reader_filter
from pipelines.index.search.locations import masked_location
from pipelines.index.search.opaque_ids import opaque_id, true_id
from pipelines.index.search.scope import Scope

VIEWER = Viewer(frozenset({"user:ann@example.com"}), unconfirmed=frozenset({ANY_GROUP, "uid:7"}))


@pytest.fixture
def scope():
    """Its searches return their own request."""
    cluster = SimpleNamespace(search=lambda aliases, **request: request)
    info = SimpleNamespace(analyzer=None, has_old_format=False)
    return Scope({"files": SimpleNamespace(cluster=cluster, alias="files", info=info)}, VIEWER)


def test_every_search_carries_the_reader_filter(scope):
    assert reader_filter(VIEWER.principals, VIEWER.unconfirmed) in scope.search({})["query"]["bool"]["filter"]


@pytest.mark.parametrize(
    "options",
    [
        {"suggest": {}},
        {"knn": {}},
        {"body": {}},
        {"aggs": {"a": {"terms": {"min_doc_count": 0}}}},
        {"aggs": {"a": {"filter": {}, "aggs": {"b": {"global": {}}}}}},
    ],
)
def test_an_option_that_looks_past_the_query_is_refused(scope, options):
    with pytest.raises(ValueError, match="bypass the reader filter"):
        scope.search({}, **options)


def test_someone_may_have_an_unconfirmed_principal_or_one_that_matches_a_pattern():
    assert [VIEWER.may_have(one) for one in ("group:temps", "uid:7", "uid:8")] == [True, True, False]


@pytest.mark.parametrize(
    ("readable", "url", "path", "link"),
    [
        (None, "https://x.example/HR/Lay offs/a", "/HR/Lay offs/2026/a", "https://x.example/HR/Lay offs/a"),
        (["/HR", "/HR/Lay offs/2026"], "https://x.example/d/1", "/HR/…/2026/a", "https://x.example/d/1"),
        (["/HR"], "https://x.example/hr/lay%20offs/2026/a", "/HR/…/a", None),
        ([], "https://x.example/?dir=HR&n=a", "/…/a", None),
        (None, "javascript:alert(1)", "/HR/Lay offs/2026/a", None),
    ],
)
def test_a_location_gives_away_no_closed_folder(readable, url, path, link):
    file = IndexedDocument(source="files", path="/HR/Lay offs/2026/a", url=url)

    location = masked_location(file, None if readable is None else {("files", one) for one in readable})

    assert (location.path, location.url) == (path, link)


def test_an_opaque_id_tells_nothing_of_the_true_one_without_its_index():
    ours, other = "one index", "another"
    short, long = opaque_id(ours, "HR/a.txt"), opaque_id(ours, "HR/Lay-offs in März/a.txt")

    assert (true_id(ours, long), true_id(other, long)) == ("HR/Lay-offs in März/a.txt", long)
    assert len(short) == len(long)
    assert [true_id(ours, one) for one in ("", "plain", "HR/März", "a" * 192)] == ["", "plain", "HR/März", "a" * 192]
