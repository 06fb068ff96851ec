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
class Stakes:
    indexed: int
    deleted: int
    added: int
    had_other_scope: bool = False
    holds_stand: bool = False
    """Deletions are held, and none of those files has come back."""


def objection(stakes: Stakes, settings: BrakeSettings) -> str | None:
    """Why these deletions should wait for approval, if they should."""
    if not stakes.deleted:
        return None
    if stakes.had_other_scope and stakes.deleted >= stakes.indexed:
        return (
            "These settings cover none of the files that the index had. "
            "If another configuration filled it, give each its own `elasticsearch.index_prefix`."
        )
    if stakes.deleted >= stakes.indexed + stakes.added:
        return "The source has no file left. Check that it is mounted, and shared as before."
    if stakes.deleted > settings.files and 100 * stakes.deleted > settings.percent * stakes.indexed:
        return f"{stakes.deleted:,} of its {stakes.indexed:,} files have gone, which is over {settings.percent:g}%."
    return "None of the files that an earlier job held has come back." if stakes.holds_stand else None
