"""A source gets a new name."""

import pytest

ANN = "ann@example.com"


def renamed(rig, old, new):
    rig.config["sources"][new] = rig.config["sources"].pop(old)


@pytest.mark.parametrize("synced_meanwhile", [False, True])
def test_nothing_is_downloaded_and_what_was_hidden_stays_so(rig, dropbox, synced_meanwhile):
    for name in ("kept", "hidden", "gone"):
        rig.add(dropbox, readers=["anyone"]).write(f"/{name}.txt", name.encode())
    rig.sync()
    if not synced_meanwhile:  # With a take-down, no sync would start.
        rig.run("hide", "hidden.txt")
    assert rig.run("rename", "files", "box").returncode == 2
    renamed(rig, "files", "box")
    dropbox.delete("/gone.txt")
    if synced_meanwhile:
        rig.run("pause", "box")
        rig.sync("box")
        rig.run("resume", "box")
    assert "docferry rename files" in rig.run("status").stdout

    assert rig.run("rename", "files", "box", "--yes").returncode == 0

    assert rig.search("gone", ANN) == ([] if synced_meanwhile else ["/gone.txt"])
    report = rig.sync("box")
    assert (report.kind, report.downloaded) == ("full" if synced_meanwhile else "incremental", 0)
    assert (rig.statuses("box"), rig.search("kept source:box")) == (
        {"/kept.txt": "ok", "/hidden.txt": "ok" if synced_meanwhile else "hidden"},
        ["/kept.txt"],
    )
    status = rig.run("status").stdout
    assert (rig.request("GET", "/{}.files.*/_alias"), "files " in status.replace("Files", "")) == ({}, False)


def test_a_custom_source_keeps_its_documents_permissions_and_newer_pushes(rig):
    def post(source, route, body):
        url = f"/api/ws/v1/sources/{source}/{route}"
        assert rig.browser().post(url, json=body, headers={"Authorization": "Bearer wiki-token"}).status_code == 200

    rig.config["sources"]["wiki"] = {"type": "custom", "token": "wiki-token", "readers": ["anyone"]}
    documents = [{"id": id_, "title": id_, "body": "tides", "_allow_permissions": ["crew"]} for id_ in "ab"]
    post("wiki", "documents/bulk_create", documents)
    post("wiki", "external_identities", {"external_user_id": ANN, "permissions": ["crew"]})
    renamed(rig, "wiki", "notes")
    post("notes", "documents/bulk_create", [{"id": "b", "title": "b", "body": "newer"}])
    note = rig.run("status").stdout
    assert ("their only copy" in note, "remove" in note) == (True, False)

    assert rig.run("rename", "wiki", "notes").returncode == 1
    assert rig.run("rename", "wiki", "notes", "--yes").returncode == 0

    assert (rig.search("tides", ANN), rig.search("newer", ANN)) == (["/a"], ["/b"])
    assert rig.found_by("bob@example.com") == set()


def test_a_sync_of_an_unmounted_share_under_the_new_name_loses_no_text(rig, folder, tmp_path):
    rig.add(folder).write("/HR/a.txt", b"kept")
    rig.sync()
    renamed(rig, "files", "nas")
    folder.find("/HR").rename(tmp_path / "away")
    rig.sync("nas")

    rig.run("rename", "files", "nas")
    (tmp_path / "away").rename(folder.find("/HR"))

    assert (rig.sync("nas").downloaded, rig.search("kept")) == (0, ["/HR/a.txt"])
