"""Tests that every connector should pass. Inherit from one of the classes in a pytest module."""

import random
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Protocol

import pytest

from connectors import ChangeFeed, Checkpoint, Connector, Event, FileRefused, Gone, Item, Notice

Connect = Callable[[], Connector]

AWKWARD_NAMES = [
    "報告 書.txt",
    "🙂.txt",
    'it\'s "quoted".txt',
    "two\nlines.txt",
    "50% {path} #1?.txt",
    "back\\slash",
    " edge ",
]
MAX_FILES_READ = 20
MAX_SIZE_READ = 10_000_000


class Editable(Protocol):
    """A source that a test can change, by paths such as `/folder/name`. Folders appear as they are needed."""

    def write(self, path: str, data: bytes) -> object: ...
    def move(self, path: str, to: str) -> object: ...
    def delete(self, path: str) -> object: ...


def by_path(events: Iterable[Event]) -> dict[str, Item]:
    """Return the items among these events, by their paths."""
    items = {event.ref: event for event in events if isinstance(event, Item)}

    def path(item: Item) -> str:
        return f"{path(items[item.parent]) if item.parent in items else ''}/{item.name}"

    return {path(item): item for item in items.values()}


def read(connector: Connector, item: Item) -> bytes:
    """Return all of a file's bytes."""
    return b"".join(connector.read(item.locator))


class ReadOnlyContract:
    """The tests that change nothing, and so are safe on a live account.

    They need the fixture `connect`: a function that makes a connector to a source that has files, and that does not
    change meanwhile.
    """

    @pytest.fixture
    def items(self, connect: Connect) -> dict[str, Item]:
        return {event.id: event for event in connect().scan() if isinstance(event, Item)}

    def test_its_check_passes(self, connect: Connect, items: dict[str, Item]) -> None:
        assert list(connect().check())

    def test_a_scan_ends_with_its_only_checkpoint(self, connect: Connect, items: dict[str, Item]) -> None:
        *events, last = connect().scan()

        assert isinstance(last, Checkpoint)
        assert not any(isinstance(event, Checkpoint) for event in events)

    def test_files_have_versions_and_lie_in_folders(self, items: dict[str, Item]) -> None:
        files = {item.ref: item for item in items.values() if not item.is_folder}

        assert files
        assert all(file.version or file.barrier for file in files.values())
        assert not any(item.parent in files for item in items.values())

    def test_two_scans_of_an_unchanged_source_agree(self, connect: Connect, items: dict[str, Item]) -> None:
        assert {event.id: event for event in connect().scan() if isinstance(event, Item)} == items
        assert connect().scope == connect().scope

    def test_files_are_read_from_their_locators_alone(self, connect: Connect, items: dict[str, Item]) -> None:
        readable = (item for item in items.values() if not (item.is_folder or item.barrier))
        connector, sizes = connect(), {}
        for file in islice((file for file in readable if (file.size or 0) < MAX_SIZE_READ), MAX_FILES_READ):
            with suppress(FileRefused):
                sizes[file] = len(read(connector, file))

        assert sizes
        assert all(size == file.size for file, size in sizes.items() if file.size is not None and not file.exported)

    def test_a_feed_is_quiet_and_its_lookups_agree_with_a_scan(self, connect: Connect, items: dict[str, Item]) -> None:
        if not isinstance(feed := connect(), ChangeFeed):
            pytest.skip("it has no change feed")
        *_, checkpoint = connect().scan()
        assert isinstance(checkpoint, Checkpoint)

        *events, last = feed.changes(checkpoint.cursor)

        assert isinstance(last, Checkpoint)
        changes = (event for event in events if not isinstance(event, Notice))
        assert all(isinstance(event, Item) and event == items[event.id] for event in changes)
        assert all(feed.lookup(item.ref) == item for item in islice(items.values(), MAX_FILES_READ))


class Contract(ReadOnlyContract):
    """All the tests, including those that write to the source.

    They also need the fixture `source`: the empty, `Editable` source that `connect` connects to.
    """

    top = ""
    """The path of the folder in which the connector shows that source, if that is not its top."""
    awkward_names: Sequence[str] = AWKWARD_NAMES
    """Override this if the provider forbids some of the characters."""

    def paths(self, events: Iterable[Event]) -> dict[str, Item]:
        items = by_path(events).items()
        return {path.removeprefix(self.top): item for path, item in items if path.startswith(f"{self.top}/")}

    @pytest.fixture
    def items(self, connect: Connect, source: Editable) -> dict[str, Item]:
        for number in range(10):
            source.write(f"/Plans/{number % 2}/Draft {number}.txt", b"x" * number)
        return {event.id: event for event in connect().scan() if isinstance(event, Item)}

    def test_an_empty_source_gives_only_a_checkpoint(self, connect: Connect) -> None:
        events = [event for event in connect().scan() if not isinstance(event, Notice)]

        assert [type(event) for event in events] == [*[Item] * self.top.count("/"), Checkpoint]

    def test_a_scan_gives_every_file_and_folder(self, items: dict[str, Item]) -> None:
        assert {path: item.is_folder for path, item in self.paths(items.values()).items()} == {
            **dict.fromkeys(["/Plans", "/Plans/0", "/Plans/1"], True),
            **{f"/Plans/{number % 2}/Draft {number}.txt": False for number in range(10)},
        }

    def test_a_scan_of_a_folder_gives_all_below_it_and_nothing_beside(self, connect: Connect, source: Editable) -> None:
        for path in ("/plans/a.txt", "/plans/deep/b.txt", "/plans-old/c.txt"):
            source.write(path, b"text")
        connector = connect()
        plans = self.paths(connector.scan())["/plans"]

        names = {item.name for item in by_path(connector.scan(plans.locator)).values()}

        assert names - {"plans"} == {"a.txt", "deep", "b.txt"}

    @pytest.mark.parametrize("size", [0, 1, 4 * 1024 * 1024, 9 * 1024 * 1024 + 1])
    def test_bytes_arrive_unchanged(self, connect: Connect, source: Editable, size: int) -> None:
        source.write("/data.bin", data := random.Random(size).randbytes(size))

        assert read(connect(), self.paths(connect().scan())["/data.bin"]) == data

    def test_awkward_names_are_reported_as_they_are(self, connect: Connect, source: Editable) -> None:
        for name in self.awkward_names:
            source.write(f"/{name} folder/{name}", name.encode())
        connector = connect()
        found = self.paths(connector.scan())

        for name in self.awkward_names:
            assert read(connector, found[f"/{name} folder/{name}"]) == name.encode()

    def test_the_version_follows_the_bytes_and_not_the_name(self, connect: Connect, source: Editable) -> None:
        source.write("/a.txt", b"first")
        source.write("/other.txt", b"other")
        before = self.paths(connect().scan())
        source.move("/a.txt", "/moved/b.txt")
        source.write("/other.txt", b"edited")
        after = self.paths(connect().scan())

        assert after["/moved/b.txt"].version == before["/a.txt"].version != before["/other.txt"].version
        assert after["/other.txt"].version != before["/other.txt"].version

    def test_a_deleted_file_is_refused_or_read_as_it_was(self, connect: Connect, source: Editable) -> None:
        source.write("/a.txt", b"text")
        item = self.paths(connect().scan())["/a.txt"]
        source.delete("/a.txt")

        try:
            outcome: object = read(connect(), item)
        except FileRefused as refusal:
            outcome = refusal.barrier.status
        assert outcome in (b"text", "failed")

    def test_a_feed_gives_what_changed_and_nothing_else(self, connect: Connect, source: Editable) -> None:
        if not isinstance(feed := connect(), ChangeFeed):
            pytest.skip("it has no change feed")
        for name in ("same", "edited", "deleted"):
            source.write(f"/{name}.txt", b"text")
        *before, start = connect().scan()
        assert isinstance(start, Checkpoint)
        deleted = self.paths(before)["/deleted.txt"]
        source.write("/edited.txt", b"new text")
        source.write("/added.txt", b"text")
        source.delete("/deleted.txt")

        events = list(feed.changes(start.cursor))

        # A provider may repeat the folders above a change.
        changed = (one for one in events if isinstance(one, Item) and not (one.is_folder and one in before))
        assert {item.name for item in changed} == {"edited.txt", "added.txt"}
        assert [event.ref for event in events if isinstance(event, Gone)] == [deleted.ref]
        assert feed.lookup(deleted.ref) is None
