import pytest

from connectors.toolkit.cursor import Feed, MultiFeedCursor


class Cursor(MultiFeedCursor):
    tokens: dict[str, str]
    owners: dict[str, str | None]

    def feeds(self):
        return {drive: Feed(token, self.owners[drive]) for drive, token in self.tokens.items()}


CURSOR = Cursor(tokens={"a": "1", "b": "2"}, owners={"a": "ann", "b": None})


def test_a_cursor_is_read_back_from_its_checkpoint():
    assert Cursor.parse(CURSOR.checkpoint().cursor) == CURSOR


@pytest.mark.parametrize(
    ("now", "resumable", "stale"),
    [
        pytest.param({"a": "ann", "b": None}, {"a": "1", "b": "2"}, set(), id="unchanged"),
        pytest.param({"a": "bob", "b": None}, {"b": "2"}, {"a"}, id="changed"),
        pytest.param({"a": "ann", "b": None, "c": None}, {"a": "1", "b": "2"}, {"c"}, id="new"),
        pytest.param({"a": "ann"}, {"a": "1"}, {"b"}, id="gone, though it had no fingerprint"),
    ],
)
def test_only_an_unchanged_feed_goes_on_from_its_position(now, resumable, stale):
    assert (CURSOR.resumable(now), CURSOR.stale(now)) == (resumable, stale)
