import json
from contextlib import closing

import pytest

from docferry.cli.demo_command import SAMPLES
from tests.support.elasticsearch_node import ElasticsearchNode
from tests.support.rig import Rig


@pytest.fixture(scope="module")
def elasticsearch(services):
    with ElasticsearchNode(services).running() as node:
        yield node


@pytest.fixture
def rig(elasticsearch, tmp_path):
    with closing(Rig(elasticsearch, tmp_path)) as rig:
        rig.config["elasticsearch"]["analyzer"] = "standard"
        yield rig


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
