"""Looks at a source as a job would, with no index."""

from connectors import Connector, Item
from pipelines.default_excludes import default_exclude
from sync.model.patterns import subject_of
from sync.model.placement import Placer
from sync.model.rules import Rules
from sync.progress import Progress
from sync.reconcile import tree
from sync.reconcile.gather import Gatherer
from sync.store.scratch import scratch


def has_files(connector: Connector) -> bool:
    """Lists only as far as the first."""
    files = (event for event in connector.scan() if isinstance(event, Item) and not event.is_folder)
    return any(not default_exclude(file.name) for file in files)


def idle_patterns(connector: Connector, rules: Rules, progress: Progress) -> list[str]:
    """The patterns that match nothing in the source."""
    idle = rules.patterns
    with scratch(tree.SCHEMA) as db:
        items = tree.Tree(db, Placer())
        progress.begin("listing")
        Gatherer(items, connector, progress).everything(None)
        for item, place in items.places():
            for subject in (subject_of(path, item.is_folder) for path in (place.path, place.alias) if path):
                idle = [pattern for pattern in idle if not pattern.matches(subject)]
    return [pattern.text for pattern in idle]
