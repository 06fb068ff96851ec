"""An index in a dict, on which the real gatherer, tree and plan run with no server."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from connectors import Checkpoint, Item
from pipelines.extract.content import Content
from pipelines.index.schema.fields import Field
from sync.model.codec import encode
from sync.model.document import Document, ExtractionResult
from sync.model.placement import Placer
from sync.progress import Progress
from sync.reconcile import tree
from sync.reconcile.gather import Gatherer
from sync.reconcile.plan import Plan
from sync.store.scratch import scratch


@dataclass
class MemorySource:
    """A connector whose items are `items`, and whose change feed is `events`."""

    items: dict = field(default_factory=dict)
    events: list = field(default_factory=list)

    def scan(self, folder=None):
        yield from (item for item in self.items.values() if folder is None or folder in self.ancestors(item))
        yield Checkpoint()

    def changes(self, cursor):
        yield from (*self.events, Checkpoint())

    def lookup(self, ref, log=None):
        return next((item for item in self.items.values() if item.ref == ref), None)

    def ancestors(self, item):
        return [parent.id, *self.ancestors(parent)] if (parent := self.lookup(item.parent)) else []


class MemoryIndex:
    def __init__(self, placer=None):
        self.documents = {}
        self.placer = placer or Placer()

    def refresh(self):
        pass

    def scan(self, terms=None):
        for own, item_id in [(encode(one, "files").sync, id_) for id_, one in self.documents.items()]:
            values = {Field.ID: [item_id], Field.REF: [own.ref], Field.ANCESTORS: own.ancestors}
            if not terms or set(terms.values) & set(values[terms.field]):
                yield own

    def scan_for_recheck(self, now):
        return (own for own in self.scan() if own.held_at or own.recheck == "always")

    @contextmanager
    def planning(self, source, *, full=False, last_job_finished=True, may_download=True):
        with scratch(tree.SCHEMA) as db:
            gatherer = Gatherer(tree.Tree(db, self.placer), source, Progress())
            if full:
                gatherer.full(self, may_download=may_download)
            else:
                gatherer.incremental(self, source, "", last_job_finished=last_job_finished)
            self.notices = gatherer.notices
            yield Plan(db)

    def apply(self, steps):
        for step in steps:
            if step.target:
                self.documents[step.id] = Document.reconciled(*step.target, self.documents.get(step.text_from))
            else:
                del self.documents[step.id]

    def fill(self):
        """Give each pending file its version as its text, and return their ids."""
        pending = [document for document in self.documents.values() if document.pending]
        for document in pending:
            result = ExtractionResult(Content("ok", "Read.", body=document.item.version), key=document.item.version)
            self.documents[document.item.id] = replace(document, result=result, pending=False)
        return {document.item.id for document in pending}

    def sync(self, *items: Item):
        """Run a full job on a source with just these items, and return that source."""
        with self.planning(source := MemorySource({item.id: item for item in items}), full=True) as plan:
            self.apply(plan)
        self.fill()
        return source

    def readers(self):
        return {document.place.path: set(document.audience.readers) for document in self.documents.values()}
