"""Lists a source as a job would, but with no index, for `docferry check`."""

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
    """Whether the source has any file. The listing stops at the first."""
    files = (event for event in connector.scan() if isinstance(event, Item) and not event.is_folder)
    return any(not default_exclude(file.name) for file in files)


def unused_patterns(connector: Connector, rules: Rules, progress: Progress) -> list[str]:
    """Return the patterns that match nothing in the source."""
    unused = rules.patterns
    with scratch(tree.SCHEMA) as db:
        items = tree.Tree(db, Placer())
        progress.begin("listing")
        Gatherer(items, connector, progress).full(None)
        for item, place in items.places():
            for subject in (subject_of(path, item.is_folder) for path in (place.path, place.alias) if path):
                unused = [pattern for pattern in unused if not pattern.matches(subject)]
    return [pattern.text for pattern in unused]
