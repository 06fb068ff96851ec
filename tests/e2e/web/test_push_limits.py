"""What the custom source API refuses before the cluster sees it."""

import json

import pytest

from pipelines.index.schema.readers import reader_filter

ANN = "ann@example.com"


@pytest.fixture
def call(rig):
    rig.config["sources"] = {"wiki": {"type": "custom", "token": "wiki-token"}}
    client = rig.browser()

    def call(path, body, method="POST"):
        headers = {"Authorization": "Bearer wiki-token"}
        return client.open(f"/api/ws/v1/sources/wiki/{path}", method=method, data=json.dumps(body), headers=headers)

    return call


def texts(count, prefix="p"):
    return [f"{prefix}{number}" for number in range(count)]


def identity(user_id, permissions):
    properties = [{"attribute_name": "_elasticsearch_username", "attribute_value": ANN}]
    return {"external_user_id": user_id, "external_user_properties": properties, "permissions": permissions}


def test_a_document_with_too_many_values_or_permissions_is_refused_alone(rig, call):
    too_much = [
        {"tags": [1] * 1_200_000},
        {"tags": texts(6000), "labels": texts(6000)},
        {"_allow_permissions": texts(10_001)},
        {"_deny_permissions": texts(2000, "p" * 400)},
    ]

    answer = call("documents/bulk_create", [*too_much, {"title": "Fine", "tags": texts(1000)}])

    *refused, accepted = (result["errors"] for result in answer.json["results"])
    assert ["Do not send it again" in error for (error,) in refused] == [True] * 4
    assert (accepted, list(rig.files("wiki"))) == ([], ["/Fine"])


def test_a_person_holds_a_limited_number_of_permissions_through_all_identities(call):
    def status(*arguments):
        return call("external_identities", identity(*arguments)).status_code

    assert status("first", texts(70_000)) == 400
    assert status("first", texts(6000)) == 200
    assert status("second", texts(6000, "other")) == 400
    assert status("second", texts(7000)) == 200


def test_the_cluster_takes_the_filter_of_someone_with_70000_principals(rig, call):
    everyone = {"_allow_permissions": ["anyone"]}
    call("documents/bulk_create", [everyone | {"id": "open"}, everyone | {"_deny_permissions": ["group:z"]}, {}])

    query = reader_filter(["anyone", "group:z", *texts(70_000, "group:a")])

    assert [hit["_id"] for hit in rig.request("POST", "/{}-wiki/_search", {"query": query})["hits"]["hits"]] == ["open"]


def test_a_listing_that_the_cluster_would_refuse_gets_400(call):
    call("documents/bulk_create", [{"views": 1}])
    days = [f"{year}-01-01" for year in range(1000, 3000)]
    bad = [
        {"cursor": "junk"},
        *({"filters": {"views": value}} for value in (float("nan"), [float("inf")], 10**400, "\ud800")),
        {"filters": {"views": {"from": float("nan")}}},
        {"filters": {"any": [{"views": number} for number in range(2000)]}},
        {"filters": {"last_updated": days}},
        {"filters": {"id": texts(70_000)}},
        {"sort": [{name: "asc"} for name in texts(2000)]},
    ]
    good = [
        {"filters": {"any": [{"views": {"from": number}} for number in range(500)]}},
        {"filters": {"last_updated": days[:500]}},
        {"filters": {"id": texts(10_000)}},
    ]

    assert [call("documents", asked).status_code for asked in bad + good] == [400] * len(bad) + [200] * len(good)
