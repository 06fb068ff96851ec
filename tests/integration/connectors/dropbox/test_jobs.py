"""Jobs on one Dropbox account: its listing, its change feed and its downloads."""

from tests.support.server import Reply
from tests.support.sources.dropbox_accounts import route_error
from tests.support.sources.dropbox_server import PAPER


def test_a_chosen_folder_keeps_its_dropbox_path_and_nothing_else_is_indexed(rig, dropbox):
    dropbox.write("/Team/Docs/in.txt", b"in")
    dropbox.write("/Team/out.txt", b"out")
    rig.add(dropbox, path="team/docs/")
    rig.sync()
    assert rig.texts() == {"/Team/Docs/in.txt": "in"}
    assert rig.files()["/Team/Docs/in.txt"]["url"] == "https://www.dropbox.com/preview/Team/Docs/in.txt"

    dropbox.move("/Team/Docs/in.txt", "/Team/left.txt")
    dropbox.move("/Team/out.txt", "/Team/Docs/came.txt")
    rig.sync()
    assert rig.texts() == {"/Team/Docs/came.txt": "out"}

    rig.add(dropbox, path="/")
    assert rig.sync().kind == "full"
    assert rig.texts().keys() == {"/Team/Docs/came.txt", "/Team/left.txt"}


def test_a_chosen_folder_that_goes_missing_is_an_error_and_not_a_deletion(rig, dropbox):
    rig.add(dropbox, path="/Docs").write("/Docs/a.txt", b"alpha")
    rig.sync()
    dropbox.move("/Docs", "/Papers")

    assert "Dropbox has no folder /Docs" in rig.try_sync().error
    assert rig.texts() == {"/Docs/a.txt": "alpha"}


def test_a_team_space_is_listed_from_its_root(rig, dropbox):
    dropbox.write("/Member/own.txt", b"own")
    dropbox.write("/Team folder/shared.txt", b"shared")
    rig.add(dropbox)
    rig.sync()
    dropbox.root_namespace, dropbox.home = "2002", "/Member"

    assert rig.sync().kind == "full"
    assert rig.texts() == {"/Member/own.txt": "own", "/Team folder/shared.txt": "shared"}


def test_a_dead_cursor_leads_to_a_full_job_with_no_download(rig, dropbox):
    rig.add(dropbox).write("/a.txt", b"alpha")
    dropbox.write("/b.txt", b"beta")
    rig.sync()
    dropbox.delete("/b.txt")
    dropbox.cursors.clear()

    report = rig.sync()

    assert (report.kind, report.downloaded, rig.texts()) == ("full", 0, {"/a.txt": "alpha"})


def test_the_halves_of_a_move_may_come_in_either_order(rig, dropbox):
    rig.add(dropbox).write("/old/deep/a.txt", b"alpha")
    rig.sync()
    start = len(dropbox.log)
    dropbox.move("/old", "/new")
    dropbox.log[start:] = reversed(dropbox.log[start:])

    assert rig.sync().downloaded == 0
    assert rig.documents().keys() == {"/new", "/new/deep", "/new/deep/a.txt"}


def test_parents_that_the_feed_leaves_out_are_looked_up(rig, dropbox):
    rig.add(dropbox)
    rig.sync()
    dropbox.write("/One/Two/a.txt", b"alpha")
    dropbox.log[:] = [entry for entry in dropbox.log if entry[1][".tag"] == "file"]

    rig.sync()

    assert rig.texts() == {"/One/Two/a.txt": "alpha"}


def test_a_file_replaces_a_folder_with_no_tombstone(rig, dropbox):
    rig.add(dropbox).write("/thing/a.txt", b"alpha")
    rig.sync()
    dropbox.delete("/thing")
    dropbox.log.pop()
    dropbox.write("/thing", b"a file")

    rig.sync()

    assert rig.texts() == {"/thing": "a file"}


def test_a_rename_of_case_alone_arrives_with_the_full_job(rig, dropbox):
    rig.add(dropbox).write("/docs/a.txt", b"alpha")
    rig.sync()
    dropbox.move("/docs", "/Docs")

    assert rig.sync(full=True).downloaded == 0
    assert rig.texts() == {"/Docs/a.txt": "alpha"}


def test_paper_is_exported_again_on_each_revision(rig, dropbox):
    rig.add(dropbox).create("/Notes.paper", b"first notes", **PAPER)
    dropbox.create("/Other.paper", b"other notes", **PAPER)
    dropbox.create("/Board.web", b"", is_downloadable=False)
    rig.sync()
    dropbox.write("/Notes.paper", b"later notes")

    rig.sync()

    assert rig.texts() == {"/Notes.paper": "later notes", "/Other.paper": "other notes", "/Board.web": None}
    assert rig.statuses()["/Board.web"] == "unsupported"


def test_a_blocked_file_is_reported_and_not_asked_for_again(rig, dropbox):
    blocked = rig.add(dropbox).write("/film.txt", b"blocked")
    dropbox.fail(blocked.rev, route_error("path", "restricted_content"))

    assert rig.sync().read == {"restricted": 1}
    assert rig.sync().downloaded == 0


def test_a_tree_too_large_to_list_at_once_is_listed_folder_by_folder(rig, dropbox):
    for path in ("/top.txt", "/Huge/a.txt", "/Huge/Deep/b.txt"):
        dropbox.write(path, path.encode())
    for too_large in ("", dropbox.find("/Huge").id):
        dropbox.fail(lambda request, path=too_large: _is_recursive_listing_of(request, path), Reply(500))
    rig.add(dropbox)
    rig.sync()
    dropbox.write("/Huge/later.txt", b"later")

    assert rig.sync().kind == "incremental"
    assert rig.texts().keys() == {"/top.txt", "/Huge/a.txt", "/Huge/Deep/b.txt", "/Huge/later.txt"}


def _is_recursive_listing_of(request, path):
    return request.path == "/2/files/list_folder" and f'"path": "{path}", "recursive": true' in request


def test_one_forbidden_download_stops_nothing(rig, dropbox):
    rig.add(dropbox).write("/a.txt", b"alpha")
    dropbox.fail(dropbox.write("/b.txt", b"beta").rev, Reply(403))

    assert rig.sync().read == {"ok": 1, "failed": 1}
