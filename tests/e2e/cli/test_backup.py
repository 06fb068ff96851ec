"""`export` and `import`, and a snapshot of the local node."""

import io
import json

import pytest

from tests.support.services.workplace_server import identity

ANN, BOB = "ann@example.com", "bob@example.com"
API, TOKEN = "/api/ws/v1/sources/wiki", {"Authorization": "Bearer wiki-token"}


@pytest.fixture
def wiki(rig, push):
    push(
        {"id": "open", "title": "Café", "body": "tide", "depth": 4.5, "tags": ["a", "b"], "last_updated": "2020-01-02"},
        {"id": "crew", "body": "tide", "_allow_permissions": ["crew"], "_deny_permissions": ["temp"]},
        {"id": "closed", "body": "tide", "_allow_permissions": ["crew"]},
    )
    push({"id": "closed", "body": "tide", "_allow_permissions": []})
    browser = rig.browser()
    upload = {"file": (io.BytesIO(b"<title>Table</title><p>tide</p>"), "table.html"), "document": '{"id": "file"}'}
    assert browser.post(f"{API}/files", data=upload, headers=TOKEN).json["results"][0]["status"] == "ok"
    for person in (identity("1", [ANN], "crew"), identity("2", [BOB], "crew"), identity("3", [BOB], "temp")):
        assert browser.post(f"{API}/external_identities", json=person, headers=TOKEN).status_code == 200


def found(rig):
    return [set(rig.search("tide", email)) for email in (ANN, BOB)]


def records_in(text):
    return {json.dumps(json.loads(line), sort_keys=True) for line in text.splitlines()}


def public_fields(rig, name):
    of_the_source = ("source", "sync", "copy_of", "_allow_access_control", "_deny_access_control")
    return {
        path: {key: value for key, value in document.items() if key not in of_the_source}
        for path, document in rig.documents(name).items()
    }


def test_a_source_that_is_no_longer_configured_goes_whole_into_one_of_another_name(rig, wiki, tmp_path):
    before = found(rig)
    rig.config["sources"] = {"copy": rig.config["sources"]["wiki"]}
    exported = rig.run("export", "wiki")
    (file := tmp_path / "wiki.ndjson").write_text(exported.stdout, "utf-16", newline="\r\n")

    imported = [rig.run("import", "copy", file) for _ in range(2)]

    assert [(one.returncode, "4 documents and 3 external identities" in one.stdout) for one in imported] == [(0, 1)] * 2
    assert found(rig) == before == [{"/Café", "/crew", "/table.html"}, {"/Café", "/table.html"}]
    assert public_fields(rig, "copy") == public_fields(rig, "wiki")
    assert records_in(rig.run("export", "copy").stdout) == records_in(exported.stdout)


def test_an_export_undoes_a_bad_push_of_permissions(rig, push, tmp_path):
    push({"id": "1", "title": "Tides"})
    (file := tmp_path / "wiki.ndjson").write_text(before := rig.run("export", "wiki").stdout)
    push({"id": "1", "title": "Tides", "_allow_permissions": ["mallory"], "_deny_permissions": ["crew"]})

    (other := tmp_path / "other.ndjson").write_text('{"id": "1", "title": "Tides", "updated_at": "2025-03-01"}')
    rig.run("import", "wiki", other)
    assert "mallory" in rig.run("export", "wiki").stdout

    rig.run("import", "wiki", file)

    assert rig.run("export", "wiki").stdout == before != ""


def test_a_bad_line_is_named_and_the_others_are_imported(rig, push, tmp_path):
    push({"id": "kept", "_allow_permissions": [ANN]})
    listed = {"source": "custom", "content_source_id": "5f7e", "updated_at": "2021-10-14T23:00:42+00:00"}
    records = [
        {"id": "kept", "body": "tide", **listed},
        {"title": "no id"},
        {"id": "a", "source": "Reuters"},
        {
            "id": "b",
            "_upload": {
                "name": "b",
                "size": 1,
                "content": {"status": "ok", "reason": "", "fields": [["x", ["y"], True, True]]},
            },
        },
        {"id": "c", **{f"field{number}": 1 for number in range(65)}},
        identity("1", [ANN]) | {"permissions": "crew"},
        {"id": 7, "body": "tide", "last_updated": "2020-01-02T00:00:00+00:00", **listed},
    ]
    (file := tmp_path / "in.ndjson").write_text("\n".join(map(json.dumps, records)))

    done = rig.run("import", "wiki", file)

    named = [number for number in range(1, 8) if f"line {number}: " in done.stderr]
    assert (done.returncode, named, found(rig)) == (1, [2, 3, 4, 5, 6], [{"/kept", "/7"}, {"/7"}])
    assert rig.documents("wiki")["/7"]["updated_at"].startswith("2020-01-02")


def test_a_restored_snapshot_has_the_cursor_and_the_custom_source(rig, wiki, push, dropbox):
    rig.add(dropbox).write("/old.txt", b"anchor")
    rig.sync()
    before, documents = found(rig), rig.documents("wiki")
    rig.request("PUT", "/_snapshot/{}", {"type": "fs", "settings": {"location": "tests"}})
    only_ours = {"indices": f"{rig.prefix}.*", "include_global_state": False}
    try:
        rig.request("PUT", "/_snapshot/{}/{}?wait_for_completion=true", only_ours)
        dropbox.write("/new.txt", b"anchor chain")
        rig.sync()
        push({"id": "later", "body": "tide"})
        rig.request("DELETE", "/{}.*")
        rig.request("DELETE", "/_ingest/pipeline/{}")

        rig.request("POST", "/_snapshot/{}/{}/_restore?wait_for_completion=true", only_ours)
    finally:
        rig.request("DELETE", "/_snapshot/{}/{}*")
        rig.request("DELETE", "/_snapshot/{}")

    assert (found(rig), rig.documents("wiki"), rig.search("anchor")) == (before, documents, ["/old.txt"])
    downloads, report = dropbox.downloads, rig.sync()
    assert (report.kind, sorted(rig.search("anchor"))) == ("incremental", ["/new.txt", "/old.txt"])
    assert dropbox.downloads - downloads == 1
    assert "not a custom source" in rig.run("export", "files").stderr
