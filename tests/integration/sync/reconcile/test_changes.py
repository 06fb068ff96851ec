"""Every kind of change reaches the index, from every kind of source, at no more cost than it needs."""

import pytest

from connectors.contract import AWKWARD_NAMES

START = {"/top.txt": "top", "/plans/a.txt": "alpha", "/plans/deep/b.txt": "beta", "/plans-old/c.txt": "gamma"}


@pytest.fixture
def synced(rig, source):
    for path, text in START.items():
        source.write(path, text.encode())
    rig.add(source)
    rig.sync()
    return source


def costs(rig, source):
    return source.downloads, rig.extractions


def test_the_first_job_is_full_and_indexes_files_and_folders(rig, source):
    source.write("/Plans 2024/Road Map.TXT", b"  Bridges \n\n and tunnels ")
    rig.add(source)

    report = rig.sync()

    assert (report.kind, report.files["added"], report.read) == ("full", 1, {"ok": 1})
    documents = rig.documents()
    assert documents.keys() == {"/Plans 2024", "/Plans 2024/Road Map.TXT"}
    assert documents["/Plans 2024"]["type"] == "folder"
    file = documents["/Plans 2024/Road Map.TXT"]
    assert file.items() >= {"source": "files", "type": "file", "name": "Road Map.TXT"}.items()
    assert file.items() >= {"extension": "txt", "mime_type": "text/plain", "size": 25}.items()
    assert file["body"] == "Bridges and tunnels"
    assert file["extraction"]["reason"]
    assert file["_allow_access_control"]
    assert {hit["_id"] for hit in rig.hits()} == {document["id"] for document in documents.values()}


@pytest.mark.proxy("tika")
@pytest.mark.parametrize("full", [False, True])
def test_when_nothing_changed_nothing_is_downloaded_or_written(rig, synced, full):
    before = costs(rig, synced), rig.write_count

    report = rig.sync(full=full)

    assert report.kind == ("full" if full else "incremental")
    assert (costs(rig, synced), rig.write_count) == before
    assert report.downloaded == 0


def test_a_deletion_and_a_move_each_raise_the_count_of_writes(rig, synced):
    """Other tests rely on that count to show that nothing was written."""
    for change in (lambda: synced.delete("/plans/a.txt"), lambda: synced.move("/top.txt", "/renamed.txt")):
        before = rig.write_count
        change()
        rig.sync()
        assert rig.write_count > before


@pytest.mark.parametrize("full", [False, True])
def test_adds_edits_moves_and_deletions_arrive_together(rig, synced, full):
    synced.write("/new/fresh.txt", b"fresh")
    synced.write("/plans/a.txt", b"alpha, edited")
    synced.move("/top.txt", "/plans/deep/renamed.txt")
    synced.delete("/plans-old/c.txt")

    report = rig.sync(full=full)

    assert rig.texts() == {
        "/new/fresh.txt": "fresh",
        "/plans/a.txt": "alpha, edited",
        "/plans/deep/b.txt": "beta",
        "/plans/deep/renamed.txt": "top",
    }
    assert report.files == {"added": 1, "changed": 1, "moved": 1, "updated": 0, "deleted": 1, "held": 0}


@pytest.mark.proxy("tika")
def test_moving_files_and_folders_keeps_their_text(rig, synced):
    before = costs(rig, synced)
    synced.move("/plans", "/archive/2024")
    synced.move("/top.txt", "/summit.md")

    rig.sync()

    assert rig.texts() == {
        "/summit.md": "top",
        "/archive/2024/a.txt": "alpha",
        "/archive/2024/deep/b.txt": "beta",
        "/plans-old/c.txt": "gamma",
    }
    assert rig.files()["/summit.md"].items() >= {"name": "summit.md", "extension": "md"}.items()
    assert "/plans" not in rig.documents()
    assert costs(rig, synced) == before


def test_deleting_a_folder_takes_its_descendants_and_not_its_namesake(rig, synced):
    synced.delete("/plans")

    rig.sync()

    assert rig.documents().keys() == {"/top.txt", "/plans-old", "/plans-old/c.txt"}


def test_a_folder_moved_out_of_one_that_is_then_deleted_survives(rig, synced):
    synced.move("/plans/deep", "/rescued")
    synced.delete("/plans")

    rig.sync()

    assert rig.texts() == {"/top.txt": "top", "/rescued/b.txt": "beta", "/plans-old/c.txt": "gamma"}


def test_two_files_swap_names(rig, synced):
    synced.move("/top.txt", "/spare")
    synced.move("/plans/a.txt", "/top.txt")
    synced.move("/spare", "/plans/a.txt")

    rig.sync()

    assert rig.texts() == START | {"/top.txt": "alpha", "/plans/a.txt": "top"}


def test_a_file_and_a_folder_take_each_others_places(rig, synced):
    synced.delete("/plans")
    synced.write("/plans", b"now a file")
    synced.delete("/top.txt")
    synced.write("/top.txt/inside.txt", b"inside")

    rig.sync()

    assert rig.texts() == {"/plans": "now a file", "/top.txt/inside.txt": "inside", "/plans-old/c.txt": "gamma"}


@pytest.mark.proxy("tika")
def test_identical_files_are_extracted_once(rig, source):
    for number in range(30):
        source.write(f"/copy {number}.txt", b"the same words")
    rig.add(source)
    rig.sync()
    source.write("/later.txt", b"the same words")
    rig.sync()

    assert rig.texts()["/later.txt"] == "the same words"
    assert rig.extractions == 1
    assert source.downloads <= 1


def test_awkward_and_long_names_arrive_whole(rig, source):
    paths = [*(f"/{name}" for name in AWKWARD_NAMES), "/" + "/".join(["長" * 80] * 4)]
    for number, path in enumerate(paths):
        source.write(path, f"text {number}".encode())
    rig.add(source)

    rig.sync()
    assert rig.texts() == {path: f"text {number}" for number, path in enumerate(paths)}

    source.delete(paths[-1])
    rig.sync()
    assert rig.texts().keys() == set(paths[:-1])


def test_a_dropped_index_is_filled_again(rig, synced):
    rig.request("DELETE", "/{}.files.1")

    assert rig.sync().kind == "full"
    assert rig.texts() == START


@pytest.mark.proxy("tika")
def test_lost_state_costs_a_full_job_and_no_extraction(rig, synced):
    before = costs(rig, synced)
    rig.request("DELETE", "/{}.state")
    synced.delete("/plans")

    assert rig.sync().kind == "full"
    assert rig.texts().keys() == {"/top.txt", "/plans-old/c.txt"}
    assert costs(rig, synced) == before


def test_size_limits_are_reported_and_can_be_raised(rig, source):
    source.write("/small.txt", b"small")
    source.write("/long.txt", b"word " * 100)
    source.write("/huge.txt", bytes(range(256)) * 20)
    source.write("/nothing.txt", b"")
    rig.add(source, extraction={"max_file_size": "1KB", "max_text_size": "100B"})

    assert rig.sync().downloaded == 3
    assert rig.statuses() == {
        "/small.txt": "ok",
        "/long.txt": "truncated",
        "/huge.txt": "too_large",
        "/nothing.txt": "empty",
    }
    assert rig.search("huge") == ["/huge.txt"]

    rig.add(source)
    assert rig.sync().read == {"ok": 1, "unsupported": 1}
