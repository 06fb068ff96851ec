"""Makes one of a source's indexes equal to another, by writing only the documents that differ."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from pipelines.index import SourceIndex
from sync.batching import batches_by_size
from sync.model.codec import decode_item
from sync.model.document import Document, same_bytes
from sync.progress import Progress
from sync.store.lease import Lease
from sync.store.loader import Stored, load
from sync.store.scratch import scratch
from sync.store.writer import Edit, Writer

SCHEMA = """
    CREATE TABLE original (id PRIMARY KEY, digest, size) WITHOUT ROWID;
    CREATE TABLE copy (id PRIMARY KEY, digest, size) WITHOUT ROWID;
"""
DIFFERENCES = """SELECT id, size FROM copy WHERE id NOT IN (SELECT id FROM original)
    UNION ALL SELECT id, o.size + coalesce(c.size, 0)
    FROM original o LEFT JOIN copy c USING (id) WHERE c.digest IS NOT o.digest"""
# The other fields of `sync` are derived from these, and can differ between formats and pipelines.
COMPARED = {"item", "place", "text_audience", "content"}


Transfer = Callable[[SourceIndex, SourceIndex, list[str]], None]
"""Makes the documents with these ids in the second index equal to those in the first."""


def copy_index(
    original: SourceIndex, copy: SourceIndex, transfer: Transfer, progress: Progress, limit: float = math.inf
) -> bool:
    """Transfer the documents that differ. If there are more than `limit`, transfer none and return False.

    A document that says the same about its file in both is left as it is, whatever pipeline it went through.
    """
    with scratch(SCHEMA) as db:
        progress.begin("comparing")
        for table, index in (("original", original), ("copy", copy)):
            db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", _digests(index, progress))
        if (count := db.execute(f"SELECT count(*) FROM ({DIFFERENCES})").fetchone()[0]) > limit:
            return False
        progress.begin("copying", count)
        for rows in batches_by_size(db.execute(DIFFERENCES), lambda row: row["size"]):
            transfer(original, copy, [row["id"] for row in rows])
            progress.advance(len(rows))
    copy.refresh()
    return True


def rewriting(source: str, lease: Lease) -> Transfer:
    """Return the transfer that encodes each document anew, and writes it through today's ingest pipeline."""

    def transfer(original: SourceIndex, copy: SourceIndex, ids: list[str]) -> None:
        wanted, present = load(original, ids, with_body=True), load(copy, ids, with_body=True)
        Writer(source, copy, lease).commit([_rewrite(id_, wanted.get(id_), present.get(id_)) for id_ in ids])

    return transfer


def mark_all_due(index: SourceIndex, writer: Writer, progress: Progress) -> None:
    """Make the next fill download and extract every file again."""
    with scratch(SCHEMA) as db:
        progress.begin("listing")
        db.executemany("INSERT INTO original VALUES (?, ?, ?)", _digests(index, progress))
        progress.begin("marking", db.execute("SELECT count(*) FROM original").fetchone()[0])
        for rows in batches_by_size(db.execute("SELECT id, size FROM original"), lambda row: row["size"]):
            batch = load(index, [row["id"] for row in rows], with_body=True)
            writer.commit([Edit(id_, stored, lambda one: one and one.due_again()) for id_, stored in batch.items()])
            progress.advance(len(rows))


def _digests(index: SourceIndex, progress: Progress) -> Iterator[tuple[str, bytes, int]]:
    """Yield each document's id, a digest of what it says about its file, and its size."""
    index.refresh()
    for found in index.scan_for_comparison():
        facts = found.sync.model_dump_json(include=COMPARED) + found.extraction.model_dump_json()
        yield decode_item(found.sync).id, hashlib.sha256(facts.encode()).digest(), found.sync.document_size
        progress.advance()


def _rewrite(item_id: str, wanted: Stored | None, present: Stored | None) -> Edit:
    document = wanted.document if wanted else None
    if document and document.result and document.result.has_lost_body:
        document = replace(document, result=None, pending=True)

    def revise(current: Document | None) -> Document | None:
        """Keep the copy's own text if it is of the same bytes, since a rollback may be meant to undo the original's."""
        if document and document.result and current and current.result:
            original, existing = document.result, current.result
            is_same_text = (original.key, original.content.conditions) == (existing.key, existing.content.conditions)
            failed_on_the_same_bytes = original.content.status == "failed" and same_bytes(current.item, document.item)
            has_usable_text = existing.key and not existing.has_lost_body
            if has_usable_text and (is_same_text or (failed_on_the_same_bytes and not current.pending)):
                return replace(document, result=existing)
        return document

    return Edit(item_id, present, revise)
