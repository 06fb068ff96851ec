"""Judges whether deletions look more like an accident than like work, and so should wait for approval."""

from collections import Counter
from dataclasses import dataclass

from sync.settings import BrakeSettings

MAX_RULES_NAMED = 3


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
            "The source's current settings match none of the files in its index. "
            "If another configuration wrote to that index, "
            "give each configuration its own `elasticsearch.index_prefix`."
        )
    if stats.deleted >= stats.indexed + stats.added:
        return "The source has no files left. Check that it is still mounted, or still shared with docferry's account."
    gone, total = stats.deleted + stats.recently_deleted, stats.indexed + stats.recently_deleted
    if gone > settings.files and 100 * gone > settings.percent * total:
        return (
            f"{gone:,} of the source's {total:,} files have gone, "
            f"which is over the brake's limit of {settings.percent:g}%."
        )
    return (
        "An earlier job held these deletions, and the files are still missing from the source."
        if stats.holds_stand
        else None
    )


def naming_own_rules(reason: str, stats: DeletionStats, by_rule: Counter[str]) -> str:
    """Tell the files that the operator's own rules leave out from those that have vanished."""
    if not by_rule or (stats.had_other_scope and stats.deleted >= stats.indexed > by_rule.total()):
        return reason
    rules = " and ".join(rule for rule, _ in by_rule.most_common(MAX_RULES_NAMED))
    others = ", among others" * (len(by_rule) > MAX_RULES_NAMED)
    left_out = f"Your own rules leave out {by_rule.total():,} of the {stats.indexed:,} indexed files: {rules}{others}."
    if vanished := stats.deleted - by_rule.total():
        files_have = "file has" if vanished == 1 else "files have"
        return f"{left_out} Apart from those, {vanished:,} {files_have} gone from the source."
    return f"{left_out} Check that you meant that."
