"""Derives the document that is indexed from one that a script has pushed."""

import hashlib

from sync.model.document import Document, ExtractionResult
from sync.model.placement import Placement, Placer
from sync.model.pushed import Pushed

READERS_CONDITION = "readers="


def document_of(pushed: Pushed, source: str, default_readers: frozenset[str]) -> Document:
    item, content = pushed.item(source, default_readers), pushed.content()
    content.conditions.extend([] if pushed.has_own_readers() else [readers_condition(default_readers)])
    return Document(item, Placer().place(item) or Placement(), ExtractionResult(content), pushed=pushed)


def readers_condition(readers: frozenset[str]) -> str:
    """Return the mark of a document that took these `readers` from its source."""
    return READERS_CONDITION + hashlib.sha256(repr(sorted(readers)).encode()).hexdigest()[:16]
