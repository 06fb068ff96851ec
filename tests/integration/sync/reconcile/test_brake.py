import json

import pytest

from tests.support.server import Reply

ANN = "ann@example.com"


@pytest.fixture
def plans(rig, source):
    """Three hundred files in /plans, beside /plans-old."""
    source.page_size = 100
    for number in range(300):
        source.write(f"/plans/{number % 3}/{number}.txt", b"a plan")
    source.write("/plans-old/a.txt", b"an old plan")
    rig.add(source, readers=f"user:{ANN}")
    rig.sync()
    return source


def test_a_mass_deletion_is_held_until_it_is_allowed_and_other_changes_land(rig, plans):
    plans.delete("/plans")
    plans.write("/new.txt", b"new")

    held = rig.run("sync")

    assert held.returncode == 1
    assert all(words in held.stderr for words in ("300 of the source's 301 files", "/plans/0/0.txt", "--allow-deletes"))
    assert (len(rig.files()), rig.texts()["/new.txt"], rig.texts()["/plans/0/0.txt"]) == (302, "new", "a plan")
    assert rig.found_by(ANN) == {"/plans-old/a.txt", "/new.txt"}
    assert "its deletion is held" in rig.run("search", "299").stdout
    assert json.loads(rig.run("status", "--json").stdout)[0]["held"] == 300

    writes = rig.write_count
    again = rig.try_sync()
    assert (again.kind, again.completed, again.hold.files, rig.write_count) == ("incremental", False, 300, writes)

    assert rig.run("sync", "--allow-deletes").returncode == 0
    assert rig.documents().keys() == {"/plans-old", "/plans-old/a.txt", "/new.txt"}


def test_moving_everything_deletes_nothing(rig, plans):
    plans.move("/plans", "/schemes")

    assert rig.try_sync().completed


def test_the_limits_are_settings(rig, folder):
    for number in range(10):
        folder.write(f"/{number}.txt", b"text")
    rig.config["brake"] = {"percent": "5%", "files": 1}
    rig.add(folder)
    rig.sync()
    folder.delete("/0.txt")
    assert rig.try_sync().completed
    folder.delete("/1.txt")
    folder.delete("/2.txt")
    assert rig.try_sync().hold.paths == ["/1.txt", "/2.txt"]

    rig.sync()
    rig.add(folder, brake={"files": 2})
    folder.delete("/3.txt")
    folder.delete("/4.txt")
    assert rig.try_sync().completed


@pytest.mark.proxy("tika")
def test_a_mount_that_drops_and_returns_costs_no_extraction(rig, folder, tmp_path):
    rig.add(folder, readers="anyone").write("/deep/a.txt", b"alpha")
    rig.sync()
    folder.root.rename(tmp_path / "away")
    folder.root.mkdir()
    assert "no files left" in rig.try_sync().error
    assert (rig.found_by(ANN), rig.texts()) == (set(), {"/deep/a.txt": "alpha"})

    folder.write("/deep/a.txt", b"alpha")  # As restored from a backup, with a new inode and time.
    assert rig.try_sync().completed
    assert (rig.found_by(ANN), rig.extractions) == ({"/deep/a.txt"}, 1)


def test_a_trashed_folder_that_is_restored_loses_its_hold(rig, drive):
    rig.add(drive).write("/Folder/Deep/a.txt", b"alpha")
    drive.write("/Folder/Deep/b.txt", b"beta")
    drive.share("/Folder", ANN)
    rig.sync()
    drive.trash("/Folder")
    assert rig.try_sync().hold.files == 2
    drive.delete("/Folder/Deep/b.txt")
    drive.restore("/Folder")

    report = rig.try_sync()

    assert (report.completed, report.kind, report.downloaded) == (True, "incremental", 0)
    assert rig.found_by(ANN) == rig.files().keys() == {"/Folder/Deep/a.txt"}


def test_another_configuration_does_not_wipe_the_index(rig, folder, dropbox):
    rig.add(folder).write("/mine.txt", b"mine")
    rig.sync()
    rig.add(dropbox).write("/theirs.txt", b"theirs")

    assert "index_prefix" in rig.try_sync().error
    assert rig.try_sync().hold
    assert "/mine.txt" in rig.files()


@pytest.mark.proxy("cluster")
def test_a_dry_run_prints_the_plan_and_writes_nothing(rig, plans):
    plans.delete("/plans/0")
    plans.delete("/plans/1")
    plans.write("/new.txt", b"12345")
    plans.write("/plans-old/a.txt", b"edited!")
    rig.cluster.requests.clear()
    downloads = plans.downloads

    (result,) = json.loads(rig.run("sync", "--dry-run", "--json").stdout)
    shown = rig.run("sync", "--dry-run", "--allow-deletes")

    assert {action: (tally["files"], tally["bytes"]) for action, tally in result["plan"].items()} == {
        "added": (1, 5),
        "changed": (1, 7),
        "held": (200, 1200),
    }
    assert shown.returncode == 0
    assert all(words in shown.stdout for words in ("deleted", "200", "1.2 kB", "/new.txt"))
    reads = ("/_search", "/scroll", "/_refresh")
    assert all(request.method == "GET" or request.path.endswith(reads) for request in rig.cluster.requests)
    assert plans.downloads == downloads


def test_a_dry_run_before_the_first_job_creates_nothing(rig, folder):
    rig.add(folder).write("/a.txt", b"alpha")

    assert "added" in rig.run("sync", "--dry-run").stdout
    assert rig.request("GET", "/{}*") == {}


@pytest.mark.proxy("tika")
def test_a_stray_file_on_a_bare_mount_point_releases_nothing(rig, folder):
    rig.add(folder).write("/a.txt", b"alpha")
    rig.sync()
    folder.delete("/a.txt")
    rig.try_sync()
    folder.write("/stray.log", b"stray")
    rig.tika.fail("", Reply(404))

    error = rig.try_sync().error

    assert all(words in error for words in ("Tika", "1 deletion is held", "docferry sync files --allow-deletes"))


def test_approval_with_no_source_named_releases_only_holds_that_exist(rig, folder, dropbox):
    for name, source in {"files": folder, "box": dropbox}.items():
        rig.add(source, name).write("/a.txt", b"alpha")
        rig.sync(name)
        source.delete("/a.txt")
    rig.try_sync("box")

    assert rig.run("sync", "--allow-deletes").returncode == 1
    assert (len(rig.files("box")), len(rig.files())) == (0, 1)
