"""The embedding stage: what it asks the model for, and what it does when that fails."""

import json
import threading

import pytest

from sync.errors import AlreadyRunning
from sync.progress import Progress
from sync.rebuild.run import rebuild
from sync.store.lease import is_held
from tests.support.crowd import check_that_each_person_finds_their_own_best_passage
from tests.support.server import Reply, hang_up
from tests.support.service import eventually
from tests.support.services.embeddings_server import HOLIDAY, MODEL, VACATION

ANN, BOB = "ann@example.com", "bob@example.com"
LAPTOPS = "If your laptop is stolen, phone the helpdesk on extension 45."


@pytest.fixture
def share(rig, folder, model):
    rig.config["semantic"] = model.settings()
    rig.add(folder).write("/HR/handbook.txt", VACATION.encode())
    folder.write("/HR/laptops.txt", LAPTOPS.encode())
    return folder


def status(rig):
    return json.loads(rig.run("status", "--json").stdout)[0]


def test_a_rename_a_share_and_a_copy_embed_nothing_again(rig, source, model):
    rig.config["semantic"] = model.settings()
    rig.add(source).write("/HR/handbook.txt", VACATION.encode())
    source.write("/twin.txt", VACATION.encode())
    rig.sync()
    assert (rig.embed(), rig.embed(), model.embedded) == ({"ok": 1, "reused": 1}, {}, [VACATION])
    source.delete("/twin.txt")
    source.move("/HR", "/People")
    rig.sync()
    if hasattr(source, "share"):
        source.share("/People/handbook.txt", ANN)
    else:
        source.find("/People/handbook.txt").chmod(0o640)
    rig.sync()
    source.write("/copy.txt", VACATION.encode())
    rig.sync()

    assert (rig.embed(), model.embedded) == ({"reused": 2}, [VACATION])
    assert set(rig.ranking(HOLIDAY)) == {"/People/handbook.txt", "/copy.txt"}


def test_a_revocation_covers_the_passages_at_once(rig, drive, model):
    rig.config["semantic"] = model.settings()
    rig.add(drive).write("/handbook.txt", VACATION.encode())
    for email in (ANN, BOB):
        drive.share("/handbook.txt", email)
    rig.sync()
    rig.embed()
    assert rig.ranking(HOLIDAY, BOB) == ["/handbook.txt"]
    drive.unshare("/handbook.txt", BOB)

    rig.sync()

    assert rig.ranking(HOLIDAY, BOB) == []
    rig.embed()
    assert (rig.ranking(HOLIDAY, ANN), rig.ranking(HOLIDAY, BOB)) == (["/handbook.txt"], [])


def test_a_person_finds_their_own_passage_behind_thousands_of_closed_ones(rig):
    rig.config["semantic"] = {"model": MODEL}

    check_that_each_person_finds_their_own_best_passage(rig)


def test_an_edited_file_loses_its_old_vectors_with_its_old_text(rig, share):
    rig.sync()
    rig.embed()
    share.write("/HR/handbook.txt", b"The canteen serves hot meals between noon and two.")

    rig.sync()

    assert "embedding" not in rig.files()["/HR/handbook.txt"]["sync"]
    assert (rig.embed(), rig.ranking(HOLIDAY), rig.ranking("where to eat lunch")) == (
        {"ok": 1},
        [],
        ["/HR/handbook.txt"],
    )


def test_the_text_is_embedded_as_the_pipeline_leaves_it_and_the_pipeline_runs_once(rig, share, model):
    rig.add_processor({"gsub": {"field": "body", "pattern": "45", "replacement": "XX", "ignore_missing": True}})
    rig.add_processor({"append": {"field": "trips", "value": "one"}})
    rig.sync()

    rig.embed()

    assert set(model.embedded) == {VACATION, LAPTOPS.replace("45", "XX")}
    assert rig.files()["/HR/laptops.txt"]["trips"] == ["one"]


@pytest.mark.parametrize("processor", [{"set": {"value": "Redacted"}}, {"remove": {"ignore_missing": True}}])
def test_text_that_a_new_processor_redacts_is_not_found_by_meaning_even_if_the_model_is_down(
    rig, share, model, processor
):
    rig.sync()
    rig.embed()
    rig.add_processor({kind: options | {"field": "body"} for kind, options in processor.items()})
    share.move("/HR/handbook.txt", "/handbook.txt")
    rig.sync()
    assert rig.ranking(HOLIDAY) == []
    model.fail("Redacted", hang_up)

    rig.run("sync")

    assert rig.ranking(HOLIDAY) == []
    assert "embedding" not in rig.files()["/handbook.txt"]["sync"]


@pytest.mark.proxy("tika")
def test_turning_it_on_and_changing_the_model_download_nothing(rig, dropbox, model, set_limit):
    set_limit("sync.rebuild.migration.RETIREMENT_DELAY", 0)
    rig.add(dropbox).write("/handbook.txt", VACATION.encode())
    rig.sync()

    for name in ("whole", "short"):
        rig.config["semantic"] = model.settings(model=name)
        assert (rig.ranking(HOLIDAY), status(rig)["embedding"]["statuses"]) == ([], {"pending": 1})
        (report,) = json.loads(rig.run("sync", "--json").stdout)
        assert (report["kind"], report["downloaded"], report["embedded"]) == ("incremental", 0, {"ok": 1})
        assert rig.ranking(HOLIDAY) == ["/handbook.txt"]

    assert (rig.extractions, len(rig.request("GET", "/{}.files.*/_alias"))) == (1, 1)


def test_a_rebuild_and_a_rollback_keep_the_vectors_unless_it_is_off(rig, share, model):
    rig.run("sync")
    model.fail("four weeks", hang_up)

    for command in ("rebuild", "rollback"):
        assert rig.run(command, "files").returncode == 0
        assert rig.ranking(HOLIDAY) == ["/HR/handbook.txt"]

    del rig.config["semantic"]
    assert (rig.ranking(HOLIDAY), rig.run("rebuild", "files").returncode) == ([], 0)
    assert "embedding" not in rig.files()["/HR/handbook.txt"]["sync"]


def test_it_gives_way_to_a_rebuild(rig, share, model, gate, set_limit):
    set_limit("sync.embed.run.REBUILD_CHECK_INTERVAL", 0)
    rig.sync()
    catalog = rig.source().catalog
    rebuilding = threading.Thread(target=rebuild, args=(catalog, "files", [], Progress()), kwargs={"extract": False})

    def start_a_rebuild(request, answer):
        rebuilding.start()
        eventually(lambda: is_held(catalog.state, "files", "rebuild"))
        return answer()

    model.fail("four weeks", start_a_rebuild, times=1)

    with pytest.raises(AlreadyRunning, match="copying the index"):
        rig.embed()
    rebuilding.join()
    assert (rig.embed(), catalog.index("files").info.name) == ({"ok": 2}, f"{rig.prefix}.files.2")


def test_a_write_in_between_is_not_undone_and_costs_no_second_embedding(rig, drive, model):
    rig.config["semantic"] = model.settings()
    rig.add(drive).write("/handbook.txt", VACATION.encode())
    drive.share("/handbook.txt", BOB)
    rig.sync()

    def revoke(request, answer):
        drive.unshare("/handbook.txt", BOB)
        rig.sync()
        return answer()

    model.fail("four weeks", revoke, times=1)

    assert (rig.embed().total(), model.embedded) == (1, [VACATION])
    assert (rig.ranking(HOLIDAY), rig.ranking(HOLIDAY, BOB)) == (["/handbook.txt"], [])


@pytest.mark.parametrize("reply", [hang_up, Reply(500)])
def test_while_the_model_is_down_text_is_found_by_its_words_and_no_file_is_blamed(rig, share, model, reply):
    model.fail("/v1/embeddings", reply)

    synced, searched, down = rig.run("sync"), rig.run("search", "vacation"), status(rig)

    assert (synced.returncode, searched.returncode) == (1, 0)
    assert "Embedding is not finished" in synced.stderr
    assert ("handbook.txt" in searched.stdout, "Searched by words alone" in searched.stderr) == (True, True)
    assert (down["statuses"], down["embedding"]["statuses"]) == ({"ok": 2}, {"pending": 2})
    assert (down["jobs"][0]["completed"], "The embeddings server" in down["embedding"]["error"]) == (True, True)
    model.heal()
    assert (rig.embed(), status(rig)["embedding"]["error"]) == ({"ok": 2}, None)


def test_a_renamed_file_waits_neither_for_the_model_nor_for_another_source(rig, share, dropbox, model):
    def explained():
        return json.loads(rig.run("explain", "files:/People/handbook.txt", "--json").stdout)[0]["embedding"]

    def note_what_is_found(request, answer):
        found.append(rig.ranking(HOLIDAY))
        return answer()

    rig.sync()
    rig.embed()
    share.move("/HR", "/People")
    rig.sync()
    assert explained().startswith("pending.")
    rig.add(dropbox, "box").write("/new.txt", b"This source comes first.")
    found = []
    model.fail("comes first", note_what_is_found)

    rig.run("sync", "box", "files")

    assert (found, explained()[:3]) == ([["/People/handbook.txt"]], "ok.")


def test_new_bytes_with_the_same_text_are_not_embedded_again(rig, share, model):
    rig.sync()
    rig.embed()
    share.write("/HR/handbook.txt", VACATION.replace(" ", "  ").encode())
    rig.sync()

    assert (rig.embed(), model.embedded.count(VACATION)) == ({"reused": 1}, 1)


def test_a_file_that_the_model_refuses_fails_alone_and_is_tried_again(rig, share, model):
    model.fail("four weeks", Reply(400, {"error": {"message": "The input is not allowed"}}))

    synced = rig.run("sync")

    assert (synced.returncode, "failed or was cut short in 1 file" in synced.stdout) == (0, True)
    assert rig.ranking("theft") == ["/HR/laptops.txt"]
    (failed,) = status(rig)["embedding"]["incomplete"]
    assert (failed["path"], "The input is not allowed" in failed["reason"]) == ("/HR/handbook.txt", True)
    assert json.loads(rig.run("explain", "handbook.txt", "--json").stdout)[0]["embedding"].startswith("failed.")
    model.heal()
    assert (rig.embed(), rig.ranking(HOLIDAY)) == ({"ok": 1}, ["/HR/handbook.txt"])


def test_a_file_past_the_limit_says_so_and_one_of_numbers_needs_no_model(rig, folder, model):
    rig.config["semantic"] = model.settings(max_passages=2)
    rig.add(folder).write("/long.txt", " ".join(f"This is sentence number {n}." for n in range(200)).encode())
    folder.write("/numbers.txt", b"1 22 333 4444")
    rig.sync()

    assert (rig.embed(), len(model.embedded)) == ({"ok": 1, "truncated": 1}, 2)
    assert "semantic.max_passages" in status(rig)["embedding"]["incomplete"][0]["reason"]


def test_the_model_reads_a_query_whole_but_for_its_operators_and_with_its_typos_corrected(rig, share, model):
    rig.sync()
    rig.embed()

    rig.find("the end of the year -party type:txt")
    rig.find("of the emplyee of the")

    assert {"the end of the year", "of the employee of the"} <= set(model.embedded)
