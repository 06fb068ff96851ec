"""Makes one of a source's indexes equal to another, through today's pipeline."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace

from pipelines.index import SourceIndex
from pipelines.index.store.documents import Stored
from sync.model.document import Document, same_bytes, stored_size
from sync.progress import Progress
from sync.store.scratch import scratch
from sync.store.writer import Edit, Writer, batches_by_size

SCHEMA = """
    CREATE TABLE original (id PRIMARY KEY, digest, size) WITHOUT ROWID;
    CREATE TABLE copy (id PRIMARY KEY, digest, size) WITHOUT ROWID;
"""
DIFFERENCES = """SELECT id, size FROM copy WHERE id NOT IN (SELECT id FROM original)
    UNION ALL SELECT id, o.size + coalesce(c.size, 0)
    FROM original o LEFT JOIN copy c USING (id) WHERE c.digest IS NOT o.digest"""


def mirror(original: SourceIndex, copy: SourceIndex, writer: Writer, progress: Progress) -> None:
    """A document that says the same of its file in both is left as it is, whatever pipeline it once went through."""
    with scratch(SCHEMA) as db:
        progress.begin("comparing")
        for table, index in (("original", original), ("copy", copy)):
            db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", _outline(index))
        progress.begin("copying", db.execute(f"SELECT count(*) FROM ({DIFFERENCES})").fetchone()[0])
        for rows in batches_by_size(db.execute(DIFFERENCES), lambda row: row[1]):
            ids = [row[0] for row in rows]
            wanted, present = original.get(ids, with_body=True), copy.get(ids, with_body=True)
            writer.commit([_copying(id_, wanted.get(id_), present.get(id_)) for id_ in ids])
            progress.advance(len(ids))
    copy.refresh()


def forget_extractions(index: SourceIndex, writer: Writer, progress: Progress) -> None:
    """Make every file due for reading, with no text to reuse. Its text stays searchable until the new arrives."""

    def due_again(document: Document | None) -> Document | None:
        if not (document and document.reading) or document.item.barrier or document.pushed:
            return document
        return replace(document, reading=replace(document.reading, key=None, attempts=0, retry_at=None), pending=True)

    with scratch(SCHEMA) as db:
        db.executemany("INSERT INTO original VALUES (?, ?, ?)", _outline(index))
        progress.begin("marking", db.execute("SELECT count(*) FROM original").fetchone()[0])
        for rows in batches_by_size(db.execute("SELECT id, size FROM original"), lambda row: row[1]):
            stored = index.get([row[0] for row in rows], with_body=True)
            writer.commit([Edit(id_, document, due_again) for id_, document in stored.items()])
            progress.advance(len(rows))


def _outline(index: SourceIndex) -> Iterator[tuple[str, bytes, int]]:
    index.refresh()
    for fields in index.outlines():
        own = fields["sync"]
        # The sizes can differ through the pipeline alone.
        facts = json.dumps([own | {"text_length": None, "size": None}, fields.get("extraction")], sort_keys=True)
        yield json.loads(own["item"])["id"], hashlib.sha256(facts.encode()).digest(), stored_size(own)


def _copying(item_id: str, wanted: Stored | None, present: Stored | None) -> Edit:
    document = Document.from_json(wanted.source) if wanted else None
    if document and document.reading and document.reading.has_lost_body:
        document = replace(document, reading=None, pending=True)

    def revise(current: Document | None) -> Document | None:
        """If only its place has changed, the copy keeps its own text: the original's may be what we are undoing."""
        if document and document.reading and current and current.reading:
            theirs, ours = document.reading, current.reading
            is_same_text = (theirs.key, theirs.content.conditions) == (ours.key, ours.content.conditions)
            failed_on_the_same_bytes = theirs.content.status == "failed" and same_bytes(current.item, document.item)
            is_sound = ours.key and not ours.has_lost_body
            if is_sound and (is_same_text or (failed_on_the_same_bytes and not current.pending)):
                return replace(document, reading=ours)
        return document

    return Edit(item_id, present, revise)
