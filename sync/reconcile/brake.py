"""Judges whether deletions look more like an accident than like work, and so should wait for approval."""

from dataclasses import dataclass

from sync.settings import BrakeSettings


@dataclass(frozen=True)
class DeletionStats:
    """The numbers of files on which the brake decides."""

    indexed: int
    deleted: int
    added: int
    recently_deleted: int = 0
    """What the jobs just before have deleted, since a watch cuts one slow deletion into many small jobs."""
    had_other_scope: bool = False
    """The index was filled under other settings."""
    holds_stand: bool = False
    """Deletions are held already, and none of those files has come back."""


def reason_to_hold(stats: DeletionStats, settings: BrakeSettings) -> str | None:
    """Say why these deletions should wait for approval, if they should."""
    if not stats.deleted:
        return None
    if stats.had_other_scope and stats.deleted >= stats.indexed:
        return (
            "These settings cover none of the files that the index had. "
            "If another configuration filled it, give each its own `elasticsearch.index_prefix`."
        )
    if stats.deleted >= stats.indexed + stats.added:
        return "The source has no file left. Check that it is mounted, and shared as before."
    gone, total = stats.deleted + stats.recently_deleted, stats.indexed + stats.recently_deleted
    if gone > settings.files and 100 * gone > settings.percent * total:
        return f"{gone:,} of its {total:,} files have gone, which is over {settings.percent:g}%."
    return "None of the files that an earlier job held has come back." if stats.holds_stand else None
