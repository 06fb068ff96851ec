"""Holds back deletions that look more like an accident than like work."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field

from pipelines.settings import Settings

Percent = Annotated[float, BeforeValidator(lambda value: str(value).rstrip("% ")), Field(ge=0, le=100)]


class BrakeSettings(Settings, frozen=True):
    """A job is held if it would delete more than both."""

    percent: Percent = 20
    files: Annotated[int, Field(ge=0)] = 100


@dataclass(frozen=True)
class DeletionStats:
    indexed: int
    deleted: int
    added: int
    just_deleted: int = 0
    """By the jobs just before, since a watch cuts one slow deletion into many small jobs."""
    had_other_scope: bool = False
    holds_stand: bool = False
    """Deletions are held, and none of those files has come back."""


def objection(stats: DeletionStats, settings: BrakeSettings) -> str | None:
    """Why these deletions should wait for approval, if they should."""
    if not stats.deleted:
        return None
    if stats.had_other_scope and stats.deleted >= stats.indexed:
        return (
            "These settings cover none of the files that the index had. "
            "If another configuration filled it, give each its own `elasticsearch.index_prefix`."
        )
    if stats.deleted >= stats.indexed + stats.added:
        return "The source has no file left. Check that it is mounted, and shared as before."
    gone, total = stats.deleted + stats.just_deleted, stats.indexed + stats.just_deleted
    if gone > settings.files and 100 * gone > settings.percent * total:
        return f"{gone:,} of its {total:,} files have gone, which is over {settings.percent:g}%."
    return "None of the files that an earlier job held has come back." if stats.holds_stand else None
