"""Looks at a source as a job would, with no index."""

from connectors import Connector
from sync import tree
from sync.gather import Gatherer
from sync.place import Placer
from sync.progress import Progress
from sync.rules import Rules, compiled, subject_of
from sync.scratch import scratch


def idle_patterns(connector: Connector, rules: Rules, progress: Progress) -> list[str]:
    """The patterns that match nothing in the source."""
    idle = {pattern: compiled([pattern.removeprefix("!")]) for pattern in (*rules.include, *rules.exclude)}
    with scratch(tree.SCHEMA) as db:
        items = tree.Tree(db, Placer())
        progress.begin("listing")
        Gatherer(items, connector, progress).everything(None)
        for item, place in items.places():
            subject = subject_of(place.path, item.is_folder)
            idle = {pattern: spec for pattern, spec in idle.items() if not spec.match_file(subject)}
    return list(idle)
