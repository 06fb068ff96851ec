"""Reads and changes the record of what is hidden in a source."""

from collections.abc import Callable, Iterable, Sequence

from connectors import Item
from pipelines.index.schema.state_keys import SourceRecord
from pipelines.index.schema.takedowns import Takedown, Takedowns, Target
from pipelines.index.store.state import State


def takedowns_of(state: State, sources: Sequence[str]) -> dict[str, Takedowns]:
    values = state.values(list(map(SourceRecord.TAKEDOWNS.key, sources)), Takedowns)
    return {source: value or Takedowns() for source, value in zip(sources, values, strict=True)}


def change_takedowns(state: State, source: str, change: Callable[[Sequence[Takedown]], Iterable[Takedown]]) -> None:
    def changed(before: Takedowns | None) -> Takedowns:
        return Takedowns(entries=tuple(change(before.entries if before else ())), is_settled=False)

    state.update(SourceRecord.TAKEDOWNS.key(source), Takedowns, changed)


def target_of(item: Item) -> Target:
    return Target(
        id=item.id,
        ref=item.ref,
        is_folder=item.is_folder,
        identity=item.identity,
        identity_is_reused=item.identity_is_reused,
        version=item.version,
    )
