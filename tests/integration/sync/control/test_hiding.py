"""Take-downs: what they remove, and what they outlast."""

import json
import os
import time

import pytest

from docferry.app.admin.takedowns import TakedownService
from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.index.store.trash import Trash
from sync.control import hiding
from sync.progress import Progress
from sync.rebuild.run import rebuild, rollback
from tests.support.server import hang_up
from tests.support.services.embeddings_server import HOLIDAY, VACATION

PAYROLL = b"<html><title>Salaries</title><meta name=author content=Quimby><h1>Bonuses</h1><p>Zanzibar earns most"
SECRETS = ("Salaries", "Quimby", "Bonuses", "Zanzibar")


def service(rig):
    config = load_config(rig.config_file)
    return TakedownService(config, open_catalog(config))


def hide(rig, target):
    takedowns = service(rig)
    return takedowns.hide([takedowns.find(target)], "a test", "")


def leaked(rig):
    """The secret words that any document in any of our indexes still has."""
    rig.request("POST", "/{}.*/_refresh")
    stored = json.dumps(rig.request("GET", "/{}.*/_search?size=1000"))
    return [word for word in SECRETS if word in stored]


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def rebuilt(rig):
    rebuild(rig.source().catalog, "files", [], Progress(), extract=False)


@pytest.fixture
def payroll(rig, source):
    rig.add(source, readers=["anyone"]).write("/HR/Pay/july.html", PAYROLL)
    source.write("/HR/rules.txt", b"open to all")
    rig.sync()
    return source


def test_a_file_is_purged_from_every_index_while_its_source_is_down_and_comes_back(rig, dropbox):
    rig.add(dropbox, readers=["anyone"]).write("/HR/july.html", PAYROLL)
    rig.sync()
    rebuilt(rig)
    dropbox.fail(lambda _: True, hang_up)

    hidden = rig.run("hide", "july.html", "--reason", "Ticket 12")

    assert (hidden.returncode, leaked(rig), rig.search("july")) == (0, [], [])
    assert rig.readers() == {"/HR/july.html": {"nobody"}}
    (listed,) = json.loads(rig.run("hide", "--list", "--json").stdout)
    (explained,) = json.loads(rig.run("explain", "july.html", "--json").stdout)
    assert (listed["path"], listed["reason"], explained["findable"]) == ("/HR/july.html", "Ticket 12", False)
    assert explained["why"].startswith(f"It was hidden by {listed['by']} on ")
    rollback(rig.source().catalog, "files", Progress())
    assert (leaked(rig), rig.statuses()) == ([], {"/HR/july.html": "hidden"})

    dropbox.heal()
    assert rig.run("unhide", "july.html").returncode == 0
    rig.sync()
    assert rig.search("Zanzibar", "ann@example.com") == ["/HR/july.html"]


@pytest.mark.proxy("tika")
def test_it_follows_a_file_through_renames_edits_and_a_lost_index(rig, payroll):
    hide(rig, "july.html")
    downloads, extractions = payroll.downloads, rig.extractions

    payroll.move("/HR", "/People")
    rig.sync()
    payroll.write("/People/Pay/july.html", PAYROLL + b" still")
    payroll.move("/People/Pay/july.html", "/august.html")
    rig.sync()
    rig.sync(full=True)

    assert (payroll.downloads, rig.extractions) == (downloads, extractions)
    rig.request("DELETE", "/{}.files.1")
    rig.sync()
    assert rig.statuses() == {"/august.html": "hidden", "/People/rules.txt": "ok"}
    assert (leaked(rig), [entry.path for _, entry in service(rig).all()]) == ([], ["/august.html"])


def test_a_hidden_folder_hides_what_arrives_in_it_later_under_any_name(rig, payroll):
    assert hide(rig, "/HR/Pay") == 1

    payroll.move("/HR/Pay", "/HR/Wages")
    payroll.write("/HR/Wages/New/august.html", PAYROLL + b" again")
    payroll.write("/HR/Pay/fresh.txt", b"a new folder with the old name")
    rig.sync()

    assert leaked(rig) == []
    assert rig.statuses()["/HR/Wages/New/august.html"] == "hidden"
    refused = rig.run("unhide", "august.html")
    assert (refused.returncode, "is hidden with files:/HR/" in refused.stderr) == (2, True)
    takedowns = service(rig)
    takedowns.unhide(*takedowns.named("/HR/Wages"))
    rig.sync()
    assert set(rig.statuses().values()) == {"ok"}


def test_a_local_file_that_was_saved_anew_in_a_renamed_folder_stays_hidden(rig, folder):
    rig.add(folder).write("/HR/july.html", PAYROLL)
    rig.sync()
    hide(rig, "july.html")

    folder.write("/HR/july.new", PAYROLL + b" saved")
    os.replace(folder.find("/HR/july.new"), folder.find("/HR/july.html"))
    folder.move("/HR", "/People")
    rig.sync()

    assert (rig.statuses(), leaked(rig)) == ({"/People/july.html": "hidden"}, [])


def test_a_local_file_that_leaves_and_returns_elsewhere_stays_hidden(rig, folder, tmp_path):
    rig.add(folder).write("/july.html", PAYROLL)
    rig.sync()
    hide(rig, "july.html")

    folder.find("/july.html").rename(tmp_path / "away")
    rig.sync()
    (tmp_path / "away").rename(folder.find("/back.html"))
    rig.sync()

    assert (rig.statuses(), leaked(rig)) == ({"/back.html": "hidden"}, [])


def test_a_fill_that_is_under_way_does_not_write_the_text(rig, dropbox):
    rig.add(dropbox).write("/july.html", PAYROLL)

    def hide_meanwhile(request, answer):
        rig.hits()
        hide(rig, "july.html")
        return answer()

    dropbox.fail(dropbox.is_download, hide_meanwhile, times=1)
    rig.sync()

    assert (rig.statuses(), leaked(rig)) == ({"/july.html": "hidden"}, [])


def test_a_take_down_that_broke_off_holds_in_searches_and_the_next_job_finishes_it(rig, folder, monkeypatch):
    rig.add(folder).write("/HR/july.html", PAYROLL)
    rig.sync()
    with monkeypatch.context() as patched:
        patched.setattr(hiding, "_apply", lambda *_: 0)
        hide(rig, "/HR")

    assert (rig.search("Zanzibar"), leaked(rig)) == ([], list(SECRETS))
    rig.sync()
    assert leaked(rig) == []


def test_copies_in_any_source_are_offered_and_passages_go_too(rig, folder, dropbox, model):
    rig.config["semantic"] = model.settings()
    rig.add(folder).write("/a.txt", VACATION.encode())
    rig.add(dropbox, "box").write("/copy of a.txt", VACATION.encode())
    rig.run("sync")

    offered = rig.run("hide", "files:/a.txt").stdout

    assert ("box:/copy of a.txt" in offered, rig.ranking(HOLIDAY)) == (True, ["/copy of a.txt"])
    rig.run("hide", "files:/a.txt", "--copies")
    assert (rig.ranking(HOLIDAY), len(service(rig).all())) == ([], 2)
    assert "embedding" not in rig.files("box")["/copy of a.txt"]["sync"]


def test_a_name_that_is_unclear_or_misspelt_hides_nothing(rig, folder):
    rig.add(folder).write("/2025/payroll.txt", b"one")
    folder.write("/2026/payroll.txt", b"two")
    rig.sync()

    answers = [rig.run("hide", name) for name in ("payroll.txt", "payrol.txt")]

    assert [(one.returncode, "files:/2026/payroll.txt" in one.stderr) for one in answers] == [(2, True)] * 2
    assert service(rig).all() == []


@pytest.mark.parametrize("how", ["by a new rule", "by a move"])
def test_excluded_text_does_not_live_on_in_the_previous_index(rig, folder, how):
    rig.add(folder, exclude=["/Private/"]).write("/HR/july.html", PAYROLL)
    folder.write("/rules.txt", b"open to all")
    rig.sync()
    rebuilt(rig)
    folder.move("/HR", "/People")
    rig.sync()

    if how == "by a move":
        folder.move("/People", "/Private")
    else:
        rig.config["sources"]["files"]["exclude"].append("/People/")
    rig.sync()

    assert leaked(rig) == []


def test_a_local_file_that_leaves_a_hidden_folder_is_followed_by_itself(rig, folder):
    rig.add(folder).write("/HR/july.html", PAYROLL)
    folder.write("/HR/stays.txt", b"too")
    rig.sync()
    hide(rig, "/HR")

    for old, new in (("/HR/july.html", "/july.html"), ("/july.html", "/august.html")):
        folder.move(old, new)
        append(folder.find(new), b" edited")
        rig.sync()
        assert (rig.statuses(), leaked(rig)) == ({new: "hidden", "/HR/stays.txt": "hidden"}, [])

    assert rig.run("unhide", "august.html").returncode == 2
    folder.move("/HR", "/People")
    rig.sync()
    assert [[target.id for target in entry.targets] for _, entry in service(rig).all()] == [["People", "august.html"]]
    hide(rig, "august.html")
    rig.run("unhide", "/People")
    rig.sync()
    assert rig.statuses() == {"/august.html": "hidden", "/People/stays.txt": "ok"}


def test_an_earlier_version_leaves_the_trash_and_a_second_reason_is_kept(rig, folder):
    rig.add(folder).write("/july.html", PAYROLL)
    rig.sync()
    source = rig.source()
    Trash(source.state.cluster, "files").put(
        "a job", [one for _, one, _ in source.index.get(["july.html"], with_body=True)]
    )

    for reason in ("Ticket 12", "Legal hold"):
        rig.run("hide", "july.html", "--reason", reason)

    ((_, entry),) = service(rig).all()
    assert (leaked(rig), entry.reason) == ([], f"Ticket 12 (added by {entry.by}: Legal hold)")


def test_a_renamed_source_is_not_indexed_without_its_take_downs(rig, folder, dropbox):
    rig.add(folder).write("/july.html", PAYROLL)
    rig.add(dropbox, "box")
    rig.run("sync")
    hide(rig, "july.html")
    rig.config["sources"]["share"] = rig.config["sources"].pop("files")
    dropbox.write("/other.txt", b"goes on")

    refused = rig.run("sync")

    assert (refused.returncode, "has hidden files" in refused.stderr, leaked(rig)) == (1, True, [])
    assert rig.statuses("box") == {"/other.txt": "ok"}
    assert (rig.run("rename", "files", "share").returncode, rig.run("sync").returncode, leaked(rig)) == (0, 0, [])


def test_a_file_that_is_saved_anew_under_another_name_is_known_by_its_text(rig, folder):
    table = "".join(f"Zanzibar {number} earns {number * 731}. " for number in range(50)).encode()
    rig.add(folder).write("/HR/july.txt", table)
    folder.write("/Board/copy.txt", table)
    rig.sync()
    hide(rig, "july.txt")

    folder.delete("/HR/july.txt")
    folder.write("/HR/august.txt", b"Corrected. " + table)
    folder.write("/HR/menu.txt", b"Soup of the day, then fish and chips")
    append(folder.find("/Board/copy.txt"), b"Approved.")
    rig.sync()

    assert rig.statuses() == {"/HR/august.txt": "hidden", "/HR/menu.txt": "ok", "/Board/copy.txt": "ok"}
    takedowns = service(rig)
    takedowns.unhide(*takedowns.all()[0])
    rig.sync()
    assert set(rig.statuses().values()) == {"ok"}


@pytest.mark.parametrize("max_targets", [1000, 1])
def test_files_that_leave_a_hidden_folder_and_change_between_two_jobs_stay_hidden(rig, folder, set_limit, max_targets):
    set_limit("sync.reconcile.follow.MAX_TARGETS", max_targets)
    for name in ("renamed", "saved", "deleted"):
        rig.add(folder).write(f"/HR/{name}.html", PAYROLL)
    rig.sync()
    hide(rig, "/HR")

    folder.move("/HR/renamed.html", "/july.html")
    append(folder.find("/july.html"), b" edited")
    folder.write("/saved.html", PAYROLL + b" anew")
    folder.delete("/HR")
    folder.write("/menu.txt", b"It is likely to get the inode of a deleted file")
    rig.sync()
    folder.move("/july.html", "/august.html")
    append(folder.find("/august.html"), b" again")
    rig.sync()

    assert (rig.statuses(), leaked(rig)) == ({"/august.html": "hidden", "/saved.html": "hidden", "/menu.txt": "ok"}, [])


def test_a_namesake_does_not_take_the_take_down_from_a_file_that_comes_back(rig, folder, tmp_path):
    rig.add(folder).write("/HR/july.html", PAYROLL)
    rig.sync()
    hide(rig, "july.html")
    folder.find("/HR/july.html").rename(tmp_path / "away")
    folder.write("/Eng/july.html", b"another")
    rig.sync()

    (tmp_path / "away").rename(folder.find("/back.html"))
    append(folder.find("/back.html"), b" edited, and much longer than it was, so that its text is not much alike")
    rig.sync()

    assert (rig.statuses()["/back.html"], leaked(rig)) == ("hidden", [])


def test_a_hidden_folder_that_is_away_for_a_job_comes_back_hidden(rig, folder):
    rig.add(folder, exclude=["/Archive/"]).write("/HR/july.html", PAYROLL)
    rig.sync()
    hide(rig, "/HR")

    for old, new in (("/HR", "/Archive/HR"), ("/Archive/HR", "/People")):
        folder.move(old, new)
        folder.mkdir("/HR")
        rig.sync()
    folder.write("/People/august.html", PAYROLL + b" again")
    for old, new in (("/People/july.html", "/Archive/july.html"), ("/Archive/july.html", "/back.html")):
        folder.move(old, new)
        rig.sync()

    assert (rig.statuses(), leaked(rig)) == ({"/People/august.html": "hidden", "/back.html": "hidden"}, [])


def test_a_file_that_is_uploaded_again_stays_hidden_and_many_namesakes_do_not_join_it(rig, source):
    rig.add(source).write("/HR/july.txt", b"old figures")
    rig.sync()
    hide(rig, "july.txt")

    source.delete("/HR/july.txt")
    for path in ("/HR/july.txt", "/a/july.txt", "/b/july.txt"):
        source.write(path, path.encode())
    rig.sync()

    assert rig.statuses() == {"/HR/july.txt": "hidden", "/a/july.txt": "ok", "/b/july.txt": "ok"}


def test_only_what_replaces_a_missing_file_is_hidden_for_its_text(rig, folder):
    text = " ".join(f"clause{number}" for number in range(100)).encode()
    rig.add(folder).write("/bob.txt", text)
    folder.write("/ann.txt", text + b" for Ann")
    rig.sync()
    hide(rig, "bob.txt")

    folder.write("/old copy.txt", text)
    os.utime(folder.find("/old copy.txt"), (0, 0))
    append(folder.find("/ann.txt"), b" signed")
    folder.delete("/bob.txt")
    rig.sync()
    folder.write("/next week.txt", text + b" for Cat")
    os.utime(folder.find("/next week.txt"), (later := time.time() + 7 * 86_400, later))
    rig.sync()
    rebuilt(rig)

    assert rig.statuses() == {"/old copy.txt": "hidden", "/ann.txt": "ok", "/next week.txt": "ok"}


def test_a_late_rename_does_not_bring_back_a_file_that_was_moved_and_hidden(rig, folder):
    rig.add(folder, "old").write("/HR/july.html", PAYROLL)
    rig.sync("old")
    rig.config["sources"] = {"files": folder.settings()}
    folder.move("/HR", "/People")
    rig.run("sync")
    hide(rig, "july.html")

    assert rig.run("rename", "old", "files", "--yes").returncode == 0
    assert (rig.statuses(), leaked(rig), rig.try_sync().completed) == ({"/People/july.html": "hidden"}, [], True)
