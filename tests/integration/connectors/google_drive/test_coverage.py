"""Chosen drives and folders, files shared with the account, and delegation."""

import pytest

from tests.support.sources.cloud import OWNER
from tests.support.sources.google_accounts import ADMIN, drive_error

ANN, BOB, GUEST = "ann@example.com", "bob@example.com", "guest@example.org"


def test_only_chosen_drives_are_indexed(rig, drive):
    for name in ("Sales", "Legal"):
        drive.join(name)
        drive.write(f"/{name}/Folder/{name}.txt", name.encode())
    drive.write("/own.txt", b"own")
    rig.add(drive, drives=["sales"])
    rig.sync()
    assert rig.texts().keys() == {"/Sales/Folder/Sales.txt"}

    drive.move("/Legal/Folder", "/Sales/Came")
    drive.move("/Sales/Folder", "/Left")
    rig.sync()
    assert rig.texts().keys() == {"/Sales/Came/Legal.txt"}

    drive.leave("Sales")
    assert "No shared drive named sales" in rig.try_sync().error
    assert rig.texts().keys() == {"/Sales/Came/Legal.txt"}


def test_a_drives_name_must_mean_one_drive(rig, drive):
    drive.join("Sales")
    drive.join("SALES")
    rig.add(drive, drives="Sales")

    assert "Several shared drives" in rig.try_sync().error


@pytest.mark.parametrize("top", ["", "/Sales"])
def test_a_chosen_folder_follows_moves_and_the_sharing_above_it(rig, drive, top):
    drive.join("Sales")
    for path in ("Above/Chosen/Leaving/a.txt", "Above/Coming/Deep/b.txt", "Above/beside.txt"):
        drive.write(f"{top}/{path}", path.encode())
    drive.share(f"{top}/Above", ANN)
    chosen = drive.find(f"{top}/Above/Chosen")
    rig.add(drive, folders=f"https://drive.google.com/drive/u/0/folders/{chosen.id}?usp=sharing")
    rig.sync()
    assert rig.found_by(ANN) == rig.texts().keys() == {f"{top}/Chosen/Leaving/a.txt"}

    drive.move(f"{top}/Above/Chosen/Leaving", f"{top}/Above/Leaving")
    drive.move(f"{top}/Above/Coming", f"{top}/Above/Chosen/Coming")
    drive.write(f"{top}/Above/beside.txt", b"edited")
    assert rig.sync().kind == "incremental"
    assert rig.found_by(ANN) == rig.texts().keys() == {f"{top}/Chosen/Coming/Deep/b.txt"}

    drive.unshare(f"{top}/Above", ANN)
    assert rig.sync().downloaded == 0
    assert rig.found_by(ANN) == set()

    drive.trash(f"{top}/Above")
    assert "in the trash" in rig.try_sync().error
    assert len(rig.texts()) == 1


def test_a_folder_is_shared_with_the_account_and_taken_back(rig, drive):
    drive.add_user(ANN)
    drive.write(f"/{ANN}/Folder/Deep/a.txt", b"alpha")
    drive.write(f"/{ANN}/Folder/Deep/b.txt", b"beta")
    drive.share(f"/{ANN}/Folder/Deep/b.txt", OWNER)
    rig.add(drive)
    rig.sync()
    assert rig.texts() == {"/b.txt": "beta"}

    drive.share(f"/{ANN}/Folder", OWNER)
    rig.sync()
    assert rig.texts() == {"/Folder/Deep/a.txt": "alpha", "/Folder/Deep/b.txt": "beta"}

    drive.unshare(f"/{ANN}/Folder", OWNER)
    assert rig.sync().downloaded == 0
    assert rig.texts() == {"/b.txt": "beta"}


@pytest.fixture
def workspace(drive):
    for email in (ANN, BOB):
        drive.add_user(email)
        drive.join("Sales", email, "organizer" if email == ANN else "reader")
        drive.write(f"/{email}/Notes/own.txt", email.encode())
    drive.write("/Sales/deal.txt", b"deal")
    return drive


def test_personal_drives_are_opt_in(rig, workspace):
    rig.add(workspace, users=[ANN, BOB])

    rig.sync()

    assert rig.readers() == {"/Sales/deal.txt": {f"user:{ANN}", f"user:{BOB}"}}


@pytest.mark.parametrize(("owner", "viewer"), [(ANN, BOB), (BOB, ANN)])
def test_a_file_that_several_users_see_is_indexed_once_with_its_owners_list(rig, workspace, owner, viewer):
    workspace.share(f"/{owner}/Notes/own.txt", viewer)
    rig.add(workspace, users=[ANN, BOB], personal_drives=True)

    assert rig.sync().downloaded == 3
    assert rig.readers()[f"/{owner}/Notes/own.txt"] == {f"user:{ANN}", f"user:{BOB}"}

    workspace.unshare(f"/{owner}/Notes/own.txt", viewer)
    assert rig.sync().downloaded == 0
    assert rig.readers()[f"/{owner}/Notes/own.txt"] == {f"user:{owner}"}


@pytest.mark.parametrize(("editor", "viewer"), [(ANN, BOB), (BOB, ANN)])
def test_an_outsiders_file_stays_while_any_user_sees_it(rig, workspace, editor, viewer):
    workspace.add_top(GUEST)
    workspace.write(path := f"/{GUEST}/offer.txt", b"offer")
    workspace.share(path, editor, "writer")
    workspace.share(path, viewer)
    rig.add(workspace, users=[ANN, BOB], personal_drives=True)
    rig.sync()
    assert f"/{editor}/offer.txt" in rig.found_by(viewer)

    workspace.unshare(path, editor)
    assert rig.sync().downloaded == 0
    assert rig.readers()[f"/{viewer}/offer.txt"] == {"nobody"}

    workspace.unshare(path, viewer)
    rig.sync()
    assert "offer" not in rig.texts().values()


def test_a_colleagues_file_in_ones_folder_follows_that_folders_sharing(rig, workspace):
    workspace.write(f"/{ANN}/Notes/from bob.txt", b"from bob").owner = BOB
    workspace.share(f"/{ANN}/Notes", GUEST)
    rig.add(workspace, users=[ANN, BOB], personal_drives=True)
    rig.sync()
    assert f"/{ANN}/Notes/from bob.txt" in rig.found_by(GUEST)

    workspace.unshare(f"/{ANN}/Notes", GUEST)
    rig.sync()
    assert rig.found_by(GUEST) == set()
    assert f"/{ANN}/Notes/from bob.txt" in rig.found_by(BOB)


@pytest.mark.parametrize("personal_drives", [False, True])
def test_a_drive_stays_while_any_user_is_a_member(rig, workspace, personal_drives):
    rig.add(workspace, users=[ANN, BOB], personal_drives=personal_drives)
    rig.sync()
    workspace.join("Sales", BOB)
    workspace.leave("Sales", ANN)
    workspace.join("Legal", BOB)
    workspace.write("/Legal/case.txt", b"case")

    assert rig.sync().downloaded == 1
    assert rig.found_by(BOB) >= {"/Sales/deal.txt", "/Legal/case.txt"}
    assert "/Sales/deal.txt" not in rig.found_by(ANN)


def test_the_whole_directory_follows_who_joins_and_leaves(rig, workspace):
    rig.add(workspace, admin=ADMIN, all_users=True, skip_users=ADMIN, personal_drives=True)
    rig.sync()
    workspace.add_user("new@example.com")
    workspace.write("/new@example.com/hello.txt", b"hello")
    workspace.users[BOB]["suspended"] = True

    assert rig.sync().downloaded == 1
    assert rig.texts().keys() == {"/Sales/deal.txt", f"/{ANN}/Notes/own.txt", "/new@example.com/hello.txt"}


def test_a_user_whom_we_cannot_act_as_is_named(rig, workspace):
    rig.add(workspace, users=[ANN, "gone@example.com"])

    assert "Check that gone@example.com is active" in rig.try_sync().error


def test_a_chosen_folder_that_is_lost_is_held_and_holds_up_no_revocation(rig, drive):
    for name in "AB":
        drive.write(f"/{name}/file.txt", name.encode())
        drive.share(f"/{name}", ANN)
    rig.add(drive, folders=[drive.find("/A").id, drive.find("/B").id])
    rig.sync()
    drive.trash("/A")
    drive.unshare("/B", ANN)

    assert "A is in the trash" in rig.try_sync(allow_deletes=True).error
    assert (rig.found_by(ANN), len(rig.files())) == (set(), 2)

    drive.restore("/A")
    assert rig.sync().downloaded == 0
    assert rig.found_by(ANN) == {"/A/file.txt"}


def test_a_listed_user_who_is_suspended_holds_up_no_revocation(rig, workspace):
    workspace.join("Sales", GUEST, "reader")
    rig.add(workspace, users=[ANN, BOB], personal_drives=True)
    rig.sync()
    workspace.users[BOB]["suspended"] = True
    workspace.leave("Sales", GUEST)

    report = rig.try_sync()

    assert f"Check that {BOB} is active" in report.error
    assert (rig.found_by(GUEST), report.hold.paths) == (set(), [f"/{BOB}/Notes/own.txt"])


def test_ones_own_file_outlives_a_folder_that_is_taken_back(rig, drive):
    drive.add_user(ANN)
    drive.write(f"/{ANN}/Project/mine.txt", b"mine").owner = OWNER
    drive.share(f"/{ANN}/Project", OWNER, "writer")
    rig.add(drive)
    rig.sync()
    drive.unshare(f"/{ANN}/Project", OWNER)

    assert rig.sync().downloaded == 0
    assert rig.texts() == {"/mine.txt": "mine"}


def test_a_revocation_above_a_chosen_folder_needs_no_entry_in_any_log(rig, drive):
    drive.add_user(ANN)
    drive.write(f"/{ANN}/Unseen/Chosen/a.txt", b"alpha")
    drive.share(f"/{ANN}/Unseen", BOB)
    drive.share(f"/{ANN}/Unseen/Chosen", OWNER, "writer")
    rig.add(drive, folders=drive.find(f"/{ANN}/Unseen/Chosen").id)
    rig.sync()
    assert rig.found_by(BOB)
    drive.find(f"/{ANN}/Unseen").members.clear()

    rig.sync()

    assert not rig.found_by(BOB)


def test_a_drive_is_read_as_a_member_who_can_tell_its_readers(rig, workspace):
    workspace.join("Sales", ANN, "writer")
    rig.add(workspace, users=[ANN, BOB])

    rig.sync()

    assert rig.found_by(BOB) == {"/Sales/deal.txt"}


def test_a_restriction_that_only_the_drives_own_log_tells_of_arrives(rig, workspace):
    workspace.share("/Sales/deal.txt", GUEST)
    rig.add(workspace, users=[ANN], personal_drives=True)
    rig.sync()
    assert rig.found_by(GUEST)
    (sales := workspace.find("/Sales")).extra["restrictions"] = {"driveMembersOnly": True}
    workspace.logs[sales].append(sales)

    rig.sync()

    assert not rig.found_by(GUEST)


@pytest.mark.parametrize("personal_drives", [False, True])
@pytest.mark.parametrize("refusal", [drive_error(401, "authError"), drive_error(403, "domainPolicy")])
def test_a_user_without_drive_is_skipped_until_they_get_it(rig, workspace, refusal, personal_drives):
    workspace.join("Legal", BOB)
    workspace.write("/Legal/case.txt", b"case")
    workspace.without_drive[BOB] = refusal
    rig.add(workspace, admin=ADMIN, all_users=True, personal_drives=personal_drives)
    for kind in ("full", "incremental"):
        report = rig.sync()
        assert (report.kind, [warning.split(",")[0] for warning in report.warnings]) == (kind, [f"Skips {BOB}"])
    assert "/Legal/case.txt" not in (before := rig.files().keys())

    workspace.without_drive.clear()
    assert rig.sync().warnings == []
    assert "/Legal/case.txt" in rig.files()

    workspace.without_drive[BOB] = refusal
    assert rig.sync().warnings
    assert rig.files().keys() - before == ({f"/{BOB}/Notes/own.txt"} if personal_drives else set())


@pytest.mark.parametrize("end", ["has Drive again", "is in skip_users", "leaves the directory"])
def test_the_files_of_a_skipped_user_are_kept_for_nobody(rig, workspace, end):
    workspace.add_top(GUEST)
    workspace.write(f"/{GUEST}/offer.txt", b"offer")
    workspace.share(f"/{GUEST}/offer.txt", BOB, "writer")
    settings = {"admin": ADMIN, "all_users": True, "personal_drives": True}
    rig.add(workspace, **settings)
    rig.sync()
    texts, found, his = rig.texts(), rig.found_by(BOB), {f"/{BOB}/Notes/own.txt", f"/{BOB}/offer.txt"}
    workspace.without_drive[BOB] = drive_error(401, "authError")

    for kind in ("full", "incremental"):
        assert (rig.sync().kind, rig.texts(), rig.found_by(BOB)) == (kind, texts, found - his)

    if end == "has Drive again":
        workspace.without_drive.clear()
        assert (rig.sync().downloaded, rig.texts(), rig.found_by(BOB)) == (0, texts, found)
    else:
        rig.add(workspace, **settings, skip_users=BOB) if end == "is in skip_users" else workspace.users.pop(BOB)
        rig.sync()
        assert texts.keys() - rig.files().keys() == his


def test_a_skipped_users_unread_file_stops_no_job(rig, workspace):
    def lose_drive(request, answer):
        workspace.without_drive[BOB] = drive_error(401, "authError")
        return answer()

    rig.add(workspace, admin=ADMIN, all_users=True, personal_drives=True)
    own = workspace.find(f"/{BOB}/Notes/own.txt")
    workspace.fail(
        lambda request: workspace.is_download(request) and request.path.endswith(own.id), lose_drive, times=1
    )
    for _ in range(2):
        rig.sync()
        assert rig.statuses()[own.path] == "failed"


def test_drive_being_off_for_everyone_is_an_error_and_deletes_nothing(rig, workspace):
    rig.add(workspace, admin=ADMIN, all_users=True)
    rig.sync()
    workspace.without_drive = dict.fromkeys(workspace.users, drive_error(403, "domainPolicy"))

    assert "Allow Drive apps" in rig.try_sync(allow_deletes=True).error
    assert rig.files().keys() == {"/Sales/deal.txt"}


@pytest.mark.parametrize("personal_drives", [False, True])
def test_a_folders_address_keeps_its_resource_key(rig, drive, personal_drives):
    drive.add_top(GUEST)
    drive.write(f"/{GUEST}/Linked/Deep/a.txt", b"alpha")
    drive.create_native(f"/{GUEST}/Linked/Deep/Doc", "document", {"text/plain": b"words"})
    drive.share(f"/{GUEST}/Linked", "anyone", "writer", type="anyone")
    for node in (linked := drive.find(f"/{GUEST}/Linked")).subtree():
        node.extra["resourceKey"] = f"0-key_{node.id}"
    address = f"https://drive.google.com/drive/folders/{linked.id}?resourcekey=0-key_{linked.id}&usp=sharing"
    rig.add(drive, folders=address, personal_drives=personal_drives, export={"document": "txt"})

    for _ in range(2):
        rig.sync()
        assert rig.texts() == {"/Linked/Deep/a.txt": "alpha", "/Linked/Deep/Doc": "words"}
