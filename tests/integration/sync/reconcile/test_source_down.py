"""What a job does to the index while it cannot reach the source."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.server import Reply

ANN, BOB = "ann@example.com", "bob@example.com"
PATHS = {"/a.txt", "/hr/b.txt"}


@pytest.fixture
def synced(rig, source):
    for path in PATHS:
        source.write(path, path.encode())
    rig.add(source, readers=f"user:{ANN}")
    rig.sync()
    return source


@pytest.fixture
def cut_off(tmp_path):
    """Returns what brings the source back."""

    def cut_off(source):
        if hasattr(source, "fail"):
            source.fail("", Reply(500))
            return source.heal
        source.root.rename(tmp_path / "away")
        return lambda: (tmp_path / "away").rename(source.root)

    return cut_off


def let_a_day_pass(rig):
    rig.request("GET", "/{}.state/_doc/outage:files")
    then = str(datetime.now(UTC) - timedelta(hours=25))
    rig.request("PUT", "/{}.state/_doc/outage:files", {"since": then, "latest": then})


def test_new_rules_apply_and_are_undone_by_a_full_job(rig, synced, cut_off):
    restore = cut_off(synced)
    rig.add(synced, readers=f"user:{BOB}", exclude="hr/")

    report = rig.try_sync()

    assert (report.completed, report.files["deleted"], report.files["updated"]) == (False, 1, 1)
    assert (rig.documents().keys(), rig.readers()) == ({"/a.txt"}, {"/a.txt": {f"user:{BOB}"}})
    assert (rig.found_by(ANN), rig.found_by(BOB)) == (set(), {"/a.txt"})

    restore()
    rig.add(synced, readers=f"user:{ANN}")
    rig.sync()
    assert rig.found_by(ANN) == PATHS


@pytest.mark.proxy("tika")
def test_while_the_source_works_new_readers_get_nothing_that_was_cleaned_up(rig, folder):
    rig.add(folder, readers=f"user:{ANN}").write("/a.txt", b"secret")
    rig.sync()
    folder.write("/a.txt", b"redacted")
    rig.add(folder, readers="anyone")
    rig.tika.fail("", Reply(404))

    rig.try_sync()

    assert (rig.readers(), rig.texts()) == ({"/a.txt": {"anyone"}}, {"/a.txt": None})


def test_a_source_whose_key_is_missing_is_down_like_any_other(rig, drive, folder):
    rig.add(drive, readers="anyone").write("/a.txt", b"alpha")
    drive.write("/b.txt", b"beta")
    rig.sync()
    rig.add(drive, readers="anyone", exclude="b.txt").credentials_file.unlink()
    rig.add(folder, "share").write("/c.txt", b"gamma")

    done = rig.run("sync")

    assert (done.returncode, "files: Cannot read" in done.stderr) == (1, True)
    assert rig.found_by(ANN) == {"/a.txt", "/c.txt"}


def test_fixed_readers_that_are_taken_away_leave_nobody(rig, drive, cut_off):
    rig.add(drive).write("/a.txt", b"alpha")
    rig.sync()
    cut_off(drive)

    for settings, reader in (({"readers": "anyone"}, "anyone"), ({}, "nobody")):
        rig.add(drive, **settings)
        rig.try_sync()
        assert rig.readers() == {"/a.txt": {reader}}


def test_readers_for_a_new_path_do_not_get_the_old_paths_files(rig, folder, tmp_path):
    rig.add(folder, readers=[f"user:{ANN}", f"user:{BOB}"]).write("/a.txt", b"alpha")
    rig.sync()
    rig.add(folder, path=str(tmp_path / "not mounted yet"), readers=[f"user:{ANN}", "domain:example.org"])

    rig.try_sync()

    assert rig.readers() == {"/a.txt": {f"user:{ANN}"}}


def test_a_rule_that_takes_too_much_meets_the_brake(rig, folder, cut_off):
    rig.add(folder, readers="anyone").write("/a.txt", b"alpha")
    rig.sync()
    cut_off(folder)
    rig.add(folder, readers="anyone", exclude="*.txt")

    assert "1 deletion is held" in rig.try_sync().error
    assert (rig.readers(), rig.texts()) == ({"/a.txt": {"nobody"}}, {"/a.txt": "alpha"})


@pytest.mark.proxy("tika")
def test_after_a_day_of_failures_people_find_nothing_and_are_told(rig, synced, cut_off):
    rig.config["serve"] = {"token": "the-token"}
    restore, extractions = cut_off(synced), rig.extractions
    rig.try_sync()
    assert rig.found_by(ANN) == PATHS

    let_a_day_pass(rig)
    assert rig.found_by(ANN) == PATHS, "one failure proves no outage"

    rig.try_sync()
    assert (rig.found_by(ANN), set(rig.search("txt"))) == (set(), PATHS)
    page = rig.browser().get(f"/?q=txt&as={ANN}", headers={"Authorization": "Bearer the-token"})
    assert "<b>files</b> is left out of your results: it has not been synced" in page.text
    assert rig.readers() == {path: {"nobody"} for path in PATHS}, "as a role in Kibana sees them"

    restore()
    rig.sync()
    assert (rig.found_by(ANN), rig.extractions) == (PATHS, extractions)


def test_the_day_is_a_setting_and_the_commands_tell_of_it(rig, folder, cut_off):
    rig.add(folder, readers="anyone").write("/a.txt", b"alpha")
    rig.sync()
    cut_off(folder)
    rig.try_sync()
    let_a_day_pass(rig)
    rig.try_sync()
    assert "files is not searched" in rig.run("search", "alpha", "--as", ANN).stderr
    assert "`max_outage`" in rig.run("explain", "a.txt", "--as", ANN).stdout
    assert json.loads(rig.run("status", "--json").stdout)[0]["out_of_date"]

    rig.add(folder, readers="anyone", max_outage="3d")
    rig.try_sync()

    assert rig.found_by(ANN) == {"/a.txt"}


@pytest.mark.proxy("tika")
def test_holds_and_a_failing_fill_are_no_outage(rig, folder):
    rig.add(folder, readers="anyone", max_outage="0.001s").write("/a.txt", b"alpha")
    rig.sync()
    folder.delete("/a.txt")
    assert rig.try_sync().hold
    folder.write("/b.txt", b"beta")
    rig.tika.fail("", Reply(404))

    assert "Tika" in rig.try_sync().error
    assert rig.found_by(ANN) == {"/b.txt"}
