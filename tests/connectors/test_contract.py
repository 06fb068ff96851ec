"""What every connector must do, through its real SDK."""

import random

import pytest

from connectors import ChangeFeed, Checkpoint, FileRefused, Gone, Item, registry

AWKWARD_NAMES = [
    "報告 書.txt",
    "🙂.txt",
    'it\'s "quoted".txt',
    "two\nlines.txt",
    "50% {path} #1?.txt",
    "back\\slash",
    " edge ",
]


def connect(source, **overrides):
    settings = source.settings() | overrides
    kind = registry.connector_type(settings.pop("type"))
    return kind(kind.Settings(**settings))


def by_path(events):
    items = {event.ref: event for event in events if isinstance(event, Item)}

    def path(item):
        return f"{path(items[item.parent]) if item.parent in items else ''}/{item.name}"

    return {path(item): item for item in items.values()}


def read(connector, item):
    return b"".join(connector.read(item.locator))


def test_all_three_are_registered_by_entry_point():
    assert {"dropbox", "folder", "google_drive"} <= set(registry.type_names())


def test_an_empty_source_gives_only_a_checkpoint(source):
    assert [type(event) for event in connect(source).scan()] == [Checkpoint]


def test_a_scan_gives_every_item_once_and_then_a_checkpoint(source):
    files = {f"/Plans/{year}/Draft {number}.txt": b"x" * number for year in (2023, 2024) for number in range(6)}
    for path, data in files.items():
        source.write(path, data)
    source.mkdir("/Empty")

    *items, last = connect(source).scan()

    assert isinstance(last, Checkpoint)
    assert len({item.id for item in items}) == len(items)
    found = by_path(items)
    assert {path for path, item in found.items() if item.is_folder} == {
        "/Plans",
        "/Plans/2023",
        "/Plans/2024",
        "/Empty",
    }
    assert {path: item.size for path, item in found.items() if not item.is_folder} == {
        path: len(data) for path, data in files.items()
    }
    assert all(item.url and (item.is_folder or (item.version and item.updated_at)) for item in items)


def test_a_scan_of_one_folder_gives_all_below_it_and_nothing_beside_it(source):
    for path in ("/plans/a.txt", "/plans/deep/b.txt", "/plans-old/c.txt"):
        source.write(path, b"text")
    connector = connect(source)
    plans = by_path(connector.scan())["/plans"]

    assert {item.name for item in connector.scan(plans.locator)} - {"plans"} == {"a.txt", "deep", "b.txt"}


@pytest.mark.parametrize("size", [0, 1, 4 * 1024 * 1024, 9 * 1024 * 1024 + 1])
def test_a_file_is_read_from_its_locator_alone(source, size):
    source.write("/data.bin", data := random.Random(size).randbytes(size))

    assert read(connect(source), by_path(connect(source).scan())["/data.bin"]) == data


def test_awkward_names_are_reported_as_they_are(source):
    for name in AWKWARD_NAMES:
        source.write(f"/{name} folder/{name}", name.encode())
    connector = connect(source)
    found = by_path(connector.scan())

    for name in AWKWARD_NAMES:
        assert read(connector, found[f"/{name} folder/{name}"]) == name.encode()


def test_the_version_follows_the_bytes_and_not_the_name(source):
    source.write("/a.txt", b"first")
    source.write("/other.txt", b"other")
    before = by_path(connect(source).scan())
    source.move("/a.txt", "/moved/b.txt")
    source.write("/other.txt", b"edited")
    after = by_path(connect(source).scan())

    assert after["/moved/b.txt"].version == before["/a.txt"].version != before["/other.txt"].version
    assert after["/other.txt"].version != before["/other.txt"].version


def test_two_scans_of_an_unchanged_source_agree(source):
    source.write("/Folder/a.txt", b"text")
    first, second = connect(source), connect(source)

    assert by_path(first.scan()) == by_path(second.scan())
    assert first.scope == second.scope


def test_a_deleted_file_is_refused_or_read_as_it_was(source):
    source.write("/a.txt", b"text")
    connector = connect(source)
    item = by_path(connector.scan())["/a.txt"]
    source.delete("/a.txt")

    try:
        outcome = read(connector, item)
    except FileRefused as refusal:
        outcome = refusal.barrier.status
    assert outcome in (b"text", "failed")


def test_a_feed_gives_what_changed_and_nothing_else(cloud):
    for name in ("same", "edited", "deleted"):
        cloud.write(f"/{name}.txt", b"text")
    connector = connect(cloud)
    assert isinstance(connector, ChangeFeed)
    *items, start = connector.scan()
    cloud.write("/edited.txt", b"new text")
    cloud.write("/added.txt", b"text")
    cloud.delete("/deleted.txt")

    *events, end = connect(cloud).changes(start.cursor)

    assert set(by_path(events)) == {"/edited.txt", "/added.txt"}
    assert [event.ref for event in events if isinstance(event, Gone)] == [by_path(items)["/deleted.txt"].ref]
    assert [type(event) for event in connector.changes(end.cursor)] == [Checkpoint]


def test_a_lookup_agrees_with_a_scan(cloud):
    cloud.write("/Folder/a.txt", b"text")
    connector = connect(cloud)
    found = by_path(connector.scan())

    assert [connector.lookup(item.ref) for item in found.values()] == list(found.values())
    cloud.delete("/Folder")
    assert connector.lookup(found["/Folder"].ref) is None
