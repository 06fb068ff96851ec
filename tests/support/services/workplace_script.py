"""A script as people wrote them for Workplace Search, with Elastic's own client. It fails if an answer is wrong."""

import sys
from datetime import UTC, datetime

from elastic_enterprise_search import NotFoundError, PayloadTooLargeError, UnauthorizedError, WorkplaceSearch

url, token, source_id = sys.argv[1:]
client, source = WorkplaceSearch(url, bearer_auth=token), {"content_source_id": source_id}


def raises(error, call, **arguments):
    try:
        call(**arguments)
    except error:
        return True
    return False


def listed(**options):
    return [document["id"] for document in client.list_documents(**source, **options)["results"]]


tides = {
    "title": "Tides",
    "body": "High  water\nat noon",
    "url": "https://example.com/tides",
    "rank": 10,
    "tags": ["a", "b"],
}
documents = [
    {"id": 7, **tides, "last_updated": datetime(2020, 1, 1, tzinfo=UTC)},
    {"id": "a/b c%2F?é", "title": "Odd", "rank": 9, "created_at": datetime(2021, 1, 1)},  # noqa: DTZ001
    {"id": "nested", "about": {"no": "objects"}},
    {"title": "No id", "rank": 100},
]
first, odd, nested, generated = client.index_documents(**source, documents=documents)["results"]
assert (first, odd) == ({"id": "7", "errors": []}, {"id": "a/b c%2F?é", "errors": []})
assert nested["errors"]
assert generated["id"]

found = client.get_document(**source, document_id="7").body
assert found.items() >= (tides | {"id": "7", "source": "custom", "content_source_id": source_id}).items()
assert found["last_updated"].startswith("2020-01-01") and found["updated_at"] > found["last_updated"]  # noqa: PT018
assert client.get_document(**source, document_id=odd["id"])["title"] == "Odd"
assert raises(NotFoundError, client.get_document, **source, document_id="nested")

by_rank = [odd["id"], "7", generated["id"]]
assert listed(sort={"rank": "asc"}) == by_rank
assert listed(sort=[{"rank": "desc"}], page_size=2, current_page=2) == by_rank[:1]
assert listed(filters={"tags": "b"}) == listed(filters={"rank": {"from": 10, "to": 100}}) == ["7"]
assert listed(filters={"none": [{"title": ["Tides", "No id"]}]}) == [odd["id"]]
start = client.list_documents(**source, page_size=2, sort={"rank": "asc"})["meta"]
assert start["page"] == {"current": 1, "size": 2, "total_pages": 2, "total_results": 3}
assert listed(cursor=start["cursor"]["next"], page_size=2, sort={"rank": "asc"}) == by_rank[2:]
assert listed(cursor=start["cursor"]["next"]) == by_rank[2:]

identity = {
    "external_user_id": "crew/1",
    "external_user_properties": [{"attribute_name": "_elasticsearch_username", "attribute_value": "mate"}],
    "permissions": ["deck"],
}
user = {**source, "external_user_id": "crew/1"}
assert client.create_external_identity(**source, **identity) == source | identity
assert client.put_external_identity(**user, permissions=["bridge"]) == source | identity | {"permissions": ["bridge"]}
assert client.list_external_identities(**source)["results"] == [client.get_external_identity(**user).body]
client.delete_external_identity(**user)
assert raises(NotFoundError, client.get_external_identity, **user)

old = {"last_updated": {"to": datetime(2021, 1, 1, tzinfo=UTC)}}
assert client.delete_documents_by_query(**source, filters=old) == {"total": 1, "deleted": 1, "failures": []}
destroyed = client.delete_documents(**source, document_ids=[odd["id"], 7])["results"]
assert destroyed == [{"id": odd["id"], "success": True}, {"id": 7, "success": False}]
assert client.delete_documents_by_query(**source)["deleted"] == 1
assert listed() == []

assert raises(PayloadTooLargeError, client.index_documents, **source, documents=[{"body": "x" * 11 * 2**20}])
assert raises(NotFoundError, client.list_documents, content_source_id="unknown")
assert raises(UnauthorizedError, client.options(bearer_auth="wrong").list_documents, **source)
