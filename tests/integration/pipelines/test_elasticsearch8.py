import json
from contextlib import closing
from functools import partial

import pytest
import requests

from docferry.cli.commands.setup.demo import SAMPLES
from pipelines.index.search.facets import Filters
from tests.support.crowd import check_that_each_person_finds_their_own_best_passage
from tests.support.rig import OPERATOR, Rig
from tests.support.service import eventually
from tests.support.services.elasticsearch_node import ADMINISTRATOR, BUILT_IN_ROLES, ElasticsearchNode
from tests.support.services.embeddings_server import HOLIDAY, MILEAGE, MODEL, VACATION

pytestmark = pytest.mark.xdist_group("elasticsearch8")  # They share one node.


@pytest.fixture(scope="module")
def elasticsearch(services):
    with ElasticsearchNode(services).running() as node:
        yield node


@pytest.fixture
def rig(elasticsearch, tmp_path):
    with closing(Rig(elasticsearch, tmp_path)) as rig:
        rig.config["elasticsearch"]["analyzer"] = "standard"
        yield rig


def test_the_page_and_the_custom_source_api(rig, folder):
    rig.request("PUT", "/_ingest/pipeline/{}", {"processors": []})
    rig.config["elasticsearch"]["username"] = "syncer"
    rig.config["serve"] = {
        "oidc": {"issuer": "https://a.invalid", "client_id": "a", "client_secret": "b", "domains": "a.org"}
    }
    rig.config["sources"]["wiki"] = {"type": "custom", "token": "wiki-token"}
    rig.config["audit"] = {"keep": "1d"}
    rig.config["pins"] = [{"queries": "lifeboats", "file": "files:/fleet/a.txt"}]
    rig.add(folder, readers=["anyone"], weight=0.5).write("/fleet/a.txt", b"lifeboats")
    folder.write("/fleet/copy.txt", b"lifeboats")
    rig.sync()
    client, api = rig.browser("ann@a.org"), "/api/ws/v1/sources/wiki"
    token = {"Authorization": "Bearer wiki-token"}
    documents = [{"body": "lifeboats", "rank": rank, "_allow_permissions": [rank]} for rank in ("1", "two")]
    client.post(f"{api}/documents/bulk_create", json=documents, headers=token)
    client.post(
        f"{api}/external_identities", json={"external_user_id": "ann@a.org", "permissions": ["1"]}, headers=token
    )

    found = client.get("/api/search?q=lifeboats&updated=week").json

    assert (found["total"], found["filters"]["source"]) == (2, {"files": 1, "wiki": 1})
    assert client.get("/api/search?q=fleet+lifebots").json["did_you_mean"] == "fleet lifeboats"
    assert (found["filters"]["fields.rank"], found["hits"][0]["pinned"]) == ({"1": 1}, True)
    assert (
        client.get("/api/search?q=1&since=2001-01-01&tz=Asia/Tokyo").json["hits"][0]["snippets"][0]["field"] == "rank"
    )
    assert [one["name"] for one in client.get("/api/suggest?q=cop").json["suggestions"]] == ["copy.txt"]
    assert client.get("/api/document?source=files&id=fleet/a.txt&q=lifeboats").json["matches"] == [[0, 9]]
    assert "ann@a.org fetched" in rig.run("audit", "--file", "fleet/a.txt").stdout
    assert "lifeboats" in rig.browser().get("/queries", headers=OPERATOR).text
    assert "files:/fleet/a.txt" in rig.run("hide", "copy.txt").stdout
    assert len(client.post(f"{api}/documents", json={"sort": {"rank": "asc"}}, headers=token).json["results"]) == 2


def test_sync_search_and_status(rig, folder):
    rig.request("PUT", "/_ingest/pipeline/{}", {"processors": []})
    rig.config["elasticsearch"]["username"] = "syncer"
    rig.add(folder).write("/fleet/SafetyInspection.pdf", (SAMPLES / "fleet/inspection.pdf").read_bytes())
    folder.write("/ja.txt", "全文検索の導入".encode())
    folder.write("/old.txt", b"soon gone")
    assert rig.run("sync").returncode == 0
    folder.move("/fleet", "/ships")
    folder.delete("/old.txt")

    assert rig.sync().files.items() >= {"moved": 1, "deleted": 1}.items()

    rig.config["elasticsearch"]["username"] = "searcher"
    (hit,) = json.loads(rig.run("search", "lifeboats", "--json").stdout)
    assert (hit["path"], hit["title"]) == ("/ships/SafetyInspection.pdf", "Safety inspection")
    assert hit["snippets"][0]["matches"]
    assert rig.search("tyinsp") == ["/ships/SafetyInspection.pdf"]
    assert rig.search("検索") == ["/ja.txt"]
    assert rig.search("gone") == rig.search("*") == []
    assert json.loads(rig.run("status", "--json").stdout)[0]["statuses"] == {"ok": 2}


def test_a_cluster_that_lacks_our_processors_says_so(rig, folder):
    rig.add(folder)

    done = rig.run("sync")

    assert done.returncode == 1
    assert "Create a pipeline of that name yourself" in done.stderr


def test_check_names_the_privileges_that_are_missing(rig, folder):
    rig.add(folder)
    rig.config["elasticsearch"]["username"] = "syncer"
    output = rig.run("check").stdout
    assert "syncer has the privileges" in output
    assert "trial licence enforces" in output

    rig.config["elasticsearch"]["username"] = "searcher"
    done = rig.run("check")
    assert done.returncode == 1
    assert all(
        words in done.stdout for words in ("searcher lacks", "manage_pipeline on the cluster", f"write on {rig.prefix}")
    )


def test_the_printed_role_makes_the_cluster_enforce_the_same_filter(rig, elasticsearch, drive):
    rig.request("PUT", "/_ingest/pipeline/{}", {"processors": []})
    for name, whom, kind in [("ann", "ann", "user"), ("bob", "bob", "user"), ("group", "finance", "group")]:
        drive.write(f"/{name}.txt", name.encode())
        drive.share(f"/{name}.txt", f"{whom}@example.com", type=kind)
    drive.write("/neither.txt", b"neither")
    rig.config["identities"] = {"ann@example.com": ["group:finance@example.com"]}
    rig.config["elasticsearch"]["username"] = "syncer"
    rig.add(drive)
    rig.sync()
    assert rig.run("rebuild", "files").returncode == 0
    url = elasticsearch.addresses()["elasticsearch"]

    for user, expected in {"ann": {"/ann.txt", "/group.txt"}, "bob": {"/bob.txt"}}.items():
        elasticsearch.give_role(user, json.loads(rig.run("role", f"{user}@example.com").stdout))

        def search(index, user=user):
            return requests.get(f"{url}/{index}/_search", auth=(user, ADMINISTRATOR[1]), verify=elasticsearch.ca_certs)

        eventually(lambda: search(rig.prefix).status_code != 403)
        for index in (rig.prefix, f"{rig.prefix}-files"):
            found = {hit["_source"]["path"] for hit in search(index).json()["hits"]["hits"]}
            assert found == expected == rig.found_by(f"{user}@example.com")
        assert {search(f"{rig.prefix}.{name}").status_code for name in ("state", "files.previous")} == {403}
    for built_in in BUILT_IN_ROLES:  # As the docs warn.
        assert "/neither.txt" in search(rig.prefix, f"bob-{built_in}").text


@pytest.mark.parametrize("space", [None, "legal"])
def test_the_printed_role_gives_discover_and_dashboards_to_read_in_one_space(rig, elasticsearch, folder, space):
    rig.add(folder)
    if space:
        rig.config["kibana"] = {"url": "https://kibana.invalid", "space": space}
    url = f"{elasticsearch.addresses()['elasticsearch']}/_security/user/_privileges"

    elasticsearch.give_role("ann", json.loads(rig.run("role", "ann@example.com").stdout))

    ask = partial(requests.get, url, auth=("ann", ADMINISTRATOR[1]), verify=elasticsearch.ca_certs)
    eventually(lambda: rig.prefix in ask().text)
    held = ask()
    assert {(one["application"], *one["resources"]) for one in held.json()["applications"]} == {
        ("kibana-.kibana", f"space:{space or 'default'}")
    }
    assert {name for one in held.json()["applications"] for name in one["privileges"]} == {
        f"feature_{feature}.read" for feature in ("discover", "discover_v2", "dashboard", "dashboard_v2")
    }
    assert (held.json()["cluster"], len(held.json()["indices"])) == ([], 1)


def test_rebuild_rollback_and_remove_need_no_further_privilege(rig, folder):
    rig.request("PUT", "/_ingest/pipeline/{}", {"processors": []})
    rig.config["elasticsearch"]["username"] = "syncer"
    rig.add(folder, must_find="alpha").write("/a.txt", b"alpha")
    rig.sync()

    for command in (["rebuild", "--extract"], ["rebuild"], ["rollback"]):
        done = rig.run(*command, "files")
        assert (done.returncode, rig.search("alpha")) == (0, ["/a.txt"]), done.stderr
    assert rig.run("remove", "files", "--yes").returncode == 0
    assert list(rig.request("GET", "/{}*")) == [f"{rig.prefix}.state"]


def test_an_unknown_authority_is_refused(rig, folder):
    rig.add(folder)
    del rig.config["elasticsearch"]["ca_certs"]

    done = rig.run("sync")

    assert (done.returncode, "set `elasticsearch.ca_certs`" in done.stderr) == (1, True)


def test_below_platinum_there_is_no_role(rig, folder):
    """It comes last, since a trial cannot be begun again."""
    rig.add(folder)
    rig.request("POST", "/_license/start_basic?acknowledge=true")

    refused = rig.run("role", "ann@example.com")

    assert (refused.returncode, refused.stdout) == (1, "")
    for output in (refused.stderr, rig.run("check").stdout, rig.run("status").stdout):
        assert "basic licence has no document-level security" in output
        assert "for operators only" in output


def test_search_by_meaning(rig, folder, model, set_limit):
    set_limit("sync.rebuild.migration.RETIREMENT_DELAY", 0)
    rig.request("PUT", "/_ingest/pipeline/{}", {"processors": []})
    rig.config["elasticsearch"]["username"] = "syncer"
    rig.add(folder).write("/HR/handbook.txt", f"{MILEAGE}\n\n{VACATION}".encode())
    rig.sync()
    rig.config["semantic"] = model.settings(model="short")
    assert "dense_vector" in rig.run("check").stdout
    assert rig.run("sync").returncode == 0
    rig.config["semantic"] = {"model": MODEL}
    assert rig.embed() == {"ok": 1}
    folder.move("/HR", "/People")
    rig.sync()
    assert rig.embed() == {"reused": 1}

    rig.config["elasticsearch"]["username"] = "searcher"
    (hit,) = rig.find(f"{HOLIDAY} in:People", filters=Filters({"type": "text"})).hits
    assert (hit.file.path, hit.snippets[0].marked_texts()) == ("/People/handbook.txt", [VACATION])
    assert rig.ranking(f"{HOLIDAY} -pence") == rig.ranking("xqzvbn") == []
    assert rig.ranking("paid holiday for staff") == ["/People/handbook.txt"]

    rig.config["elasticsearch"]["username"] = "syncer"
    del rig.config["sources"]["files"]
    check_that_each_person_finds_their_own_best_passage(rig)
