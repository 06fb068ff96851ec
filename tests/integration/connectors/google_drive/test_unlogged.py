"""What Drive's listings and logs leave out: folders above a shared item, and unopened files below a group's folder."""

import pytest

from tests.support.sources.cloud import OWNER

ANN, BOB, GUEST, TEAM = "ann@example.com", "bob@example.com", "guest@example.org", "team@example.com"
ABOVE = f"/{GUEST}/Far/Above"


@pytest.fixture(params=[OWNER, ANN], ids=["one account", "delegation"])
def viewer(request, rig, drive):
    drive.add_top(GUEST)
    drive.add_user(ANN)
    drive.groups[TEAM] = [request.param]
    rig.add(drive, **{"users": [ANN], "personal_drives": True} if request.param == ANN else {})
    return request.param


def names_found_by(rig, email):
    return {path.rpartition("/")[2] for path in rig.found_by(email)}


@pytest.mark.parametrize("in_a_drive", [False, True], ids=["My Drive", "a drive that we have not joined"])
def test_a_change_above_shared_items_reaches_them_and_all_below(rig, drive, viewer, in_a_drive):
    if in_a_drive:
        drive.shared_drives.append(drive.find(f"/{GUEST}"))
    for path in ("file.txt", "Folder/Deep/below.txt"):
        drive.write(f"{ABOVE}/{path}", path.encode())
        drive.share(f"{ABOVE}/{path.partition('/')[0]}", viewer, "writer")
    rig.sync()

    for change, found in ((drive.share, {"file.txt", "below.txt"}), (drive.unshare, set())):
        change(f"/{GUEST}/Far", BOB)
        report = rig.sync()
        assert (report.kind, report.downloaded, names_found_by(rig, BOB)) == ("incremental", 0, found)

    before = rig.write_count
    rig.sync()
    rig.sync(full=True)
    assert rig.write_count == before


@pytest.mark.parametrize("sees_folder", [False, True], ids=["unseen folder", "folder that we only view"])
def test_a_change_above_ones_own_file_in_somebodys_folder_reaches_it(rig, drive, viewer, sees_folder):
    drive.write(f"{ABOVE}/mine.txt", b"mine").owner = viewer
    if sees_folder:
        drive.share(ABOVE, viewer)
    drive.share(f"/{GUEST}/Far", BOB)
    rig.sync()
    assert names_found_by(rig, BOB) == {"mine.txt"}
    drive.unshare(f"/{GUEST}/Far", BOB)

    assert (rig.sync().kind, rig.found_by(BOB)) == ("incremental", set())


def test_a_change_inside_a_limited_folder_reaches_the_file_that_is_shared_out_of_it(rig, drive):
    rig.add(drive).join("Sales", OWNER, "writer")
    drive.write("/Sales/Limited/Hidden/a.txt", b"alpha")
    drive.limit("/Sales/Limited")
    drive.share("/Sales/Limited/Hidden", BOB)
    drive.share("/Sales/Limited/Hidden/a.txt", OWNER, "writer")
    rig.sync()
    assert rig.found_by(BOB)
    drive.find("/Sales/Limited/Hidden").members.clear()

    assert (rig.sync().kind, rig.found_by(BOB)) == ("incremental", set())


@pytest.mark.parametrize("role", ["reader", "writer"])
def test_unopened_files_below_a_groups_folder_are_indexed(rig, drive, viewer, role):
    drive.write(f"{ABOVE}/Deep/unopened.txt", b"unopened")
    drive.opened.add((viewer, drive.write(f"{ABOVE}/Deep/opened.txt", b"opened")))
    drive.share(ABOVE, TEAM, role, type="group")

    rig.sync()

    top = "" if viewer == OWNER else f"/{viewer}"
    assert rig.texts() == {f"{top}/Above/Deep/{name}.txt": name for name in ("unopened", "opened")}


def test_an_unopened_file_follows_its_sharing_and_goes_when_we_leave_the_group(rig, drive, viewer):
    drive.write(path := f"{ABOVE}/Deep/a.txt", b"alpha")
    drive.share(ABOVE, TEAM, "writer", type="group")
    drive.share(path, BOB)
    rig.sync()
    assert rig.found_by(BOB)

    drive.unshare(path, BOB)
    assert (rig.sync().kind, rig.found_by(BOB), len(rig.files())) == ("incremental", set(), 1)

    drive.groups[TEAM].clear()
    assert (rig.sync().kind, rig.files()) == ("incremental", {})


@pytest.mark.parametrize("chosen", [False, True], ids=["shared with us", "chosen"])
@pytest.mark.parametrize("change", ["trash", "move", "leave the group"])
def test_an_unopened_file_leaves_a_source_with_fixed_readers(rig, drive, chosen, change):
    drive.add_top(GUEST)
    drive.groups[TEAM] = [OWNER]
    drive.write(path := f"{ABOVE}/Deep/a.txt", b"alpha")
    drive.write("/Own/b.txt", b"beta")
    drive.share(ABOVE, TEAM, type="group")
    rig.add(drive, readers="anyone", folders=[drive.find(top).id for top in (ABOVE, "/Own") if chosen])
    rig.sync()
    assert names_found_by(rig, BOB) == {"a.txt", "b.txt"}

    if change == "trash":
        drive.trash(path)
    elif change == "move":
        drive.move(path, f"/{GUEST}/Private/a.txt")
    else:
        drive.groups[TEAM].clear()
    rig.try_sync()

    assert names_found_by(rig, BOB) == {"b.txt"}


@pytest.mark.parametrize("editor", [ANN, BOB])
@pytest.mark.parametrize("lacks", ["the right to share", "a limited folder"])
def test_a_folder_is_walked_again_as_a_user_who_sees_more(rig, drive, editor, lacks):
    drive.add_top(GUEST)
    for email in (ANN, BOB):
        drive.add_user(email)
    drive.groups |= {TEAM: [ANN, BOB], "editors@example.com": [editor]}
    drive.write(f"{ABOVE}/Deep/a.txt", b"alpha")
    if lacks == "a limited folder":
        drive.share(ABOVE, TEAM, "writer", type="group")
        drive.limit(f"{ABOVE}/Deep")
    else:
        drive.share(ABOVE, TEAM, type="group")
    drive.share(f"{ABOVE}/Deep", "editors@example.com", "writer", type="group")
    rig.add(drive, users=[ANN, BOB], personal_drives=True)

    rig.sync()

    assert ["group:editors@example.com" in readers for readers in rig.readers().values()] == [True]
