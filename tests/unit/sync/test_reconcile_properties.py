"""Random changes to a source, after which the index must equal it. Hypothesis shrinks any failure to a few steps."""

from itertools import count, islice

from hypothesis import example, given, settings
from hypothesis import strategies as st

from connectors import Gone
from tests.support.items import ANN, BOB, file, folder, shared_with
from tests.support.memory_index import MemoryIndex, MemorySource

NUMBERS = st.integers(0, 7)
KINDS = ["add file", "add folder", "edit", "revert", "share", "move", "delete"]
CHANGES = st.tuples(st.sampled_from(KINDS), NUMBERS, NUMBERS)
JOBS = st.tuples(st.lists(CHANGES, max_size=5), st.sampled_from(["incremental", "full", "killed"]), NUMBERS)


class ChangingSource(MemorySource):
    """Its feed reports only the item that changed, and never that item's descendants."""

    def __init__(self):
        super().__init__()
        self._names = map(str, count())
        for change in [("add folder", 0, 0), ("add folder", 0, 1), ("add file", 0, 1), ("add file", 0, 2)]:
            self.change(*change)

    def change(self, kind, which, where):
        folders = [None, *(item.id for item in self.items.values() if item.is_folder)]
        target, name = folders[where % len(folders)], next(self._names)
        if kind.startswith("add") or not self.items:
            return self._put((folder if kind == "add folder" else file)(name, target, locator=name))
        item = list(self.items.values())[which % len(self.items)]
        below = [item.id, *(one.id for one in self.items.values() if item.id in self.ancestors(one))]
        if kind == "delete":
            self.items = {id_: one for id_, one in self.items.items() if id_ not in below}
            return self.events.append(Gone(item.id))
        changes = {
            "edit": {"name": name} if item.is_folder else {"version": name},
            "revert": {"name" if item.is_folder else "version": item.id},
            "share": {"access": shared_with(*[[], [ANN], [BOB]][where % 3])},
            "move": {} if target in below else {"parent": target},
        }
        return self._put(item.model_copy(update=changes[kind]))

    def expected(self):
        """Each item's readers and text by its path, worked out in the plainest way."""
        lines = ([item, *map(self.items.get, self.ancestors(item))] for item in self.items.values())
        return {
            "".join(f"/{item.name}" for item in reversed(line)): (
                {reader for item in line for reader in item.access.grants},
                line[0].version,
            )
            for line in lines
        }

    def _put(self, item):
        self.items[item.id] = item
        self.events.append(item)


def contents(index):
    documents = index.documents.values()
    return {
        one.place.path: (set(one.audience.readers), one.result.content.body if one.result else "") for one in documents
    }


def texts(index):
    """Each file's text, with who finds it."""
    return {id_: (one.result.content.body, one.audience.readers) for id_, one in index.documents.items() if one.result}


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(JOBS, min_size=1, max_size=4))
@example([([("edit", 0, 0)], "killed", 2), ([("revert", 0, 0)], "incremental", 0)])
@example([([("edit", 2, 0), ("share", 0, 1)], "incremental", 0)])
@example([([("edit", 0, 0)], "killed", 1), ([], "incremental", 0)])
def test_after_every_job_the_index_equals_the_source_and_only_new_bytes_are_read(jobs):
    source, index, last_job_finished = ChangingSource(), MemoryIndex(), True
    index.sync(*source.items.values())
    source.events.clear()
    could_read = {}
    for changes, kind, writes_before_the_kill in jobs:
        for change in changes:
            source.change(*change)
        before = texts(index)
        with index.planning(source, full=kind == "full", last_job_finished=last_job_finished) as plan:
            index.apply(islice(plan, writes_before_the_kill if kind == "killed" else None))
        for id_, (text, readers) in texts(index).items():
            if id_ in source.items and index.documents[id_].pending:
                assert readers <= (could_read.setdefault((id_, text), before[id_][1])), "new readers find old text"
        if not (last_job_finished := kind != "killed"):
            continue  # Its cursor was not saved, so the next job gets the same events again.
        has_text = {id_: one.result.content.body for id_, one in index.documents.items() if one.result}
        source.events.clear()

        assert index.fill() == {id_ for id_, one in source.items.items() if one.version != has_text.get(id_, "")}
        could_read.clear()
        assert contents(index) == source.expected()
        with index.planning(source, full=True) as plan:
            assert len(plan) == 0
