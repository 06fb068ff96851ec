"""A file or folder as the index holds it, and the rules for when its text still holds."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from typing import Self

from connectors import Item
from connectors.toolkit.sketch import are_similar, sketch_of
from pipelines.extract.content import Content
from pipelines.extract.private_keys import without_keys
from pipelines.index.schema.embedding import Embedding, embedding_key
from pipelines.index.schema.ingest import preview
from pipelines.index.schema.takedowns import Takedowns
from sync.model.placement import EffectiveAcl, Placement
from sync.model.pushed import Pushed

MAX_CLOCK_SKEW = timedelta(minutes=5)


@dataclass(frozen=True)
class ExtractionResult:
    """The outcome of the last attempt to read a file."""

    content: Content
    key: str | None = None
    """Identifies the bytes that gave the content, so that a copy can reuse it. None if it must not be reused."""
    attempts: int = 0
    """How many attempts in a row have failed."""
    retry_at: datetime | None = None
    embedding: Embedding | None = None
    """The vectors of this text, for search by meaning."""

    @property
    def has_lost_body(self) -> bool:
        """Whether text was extracted but is not in `body`, as when a user's ingest processor moves it elsewhere."""
        return self.content.status in ("ok", "truncated") and self.content.body is None


@dataclass(frozen=True)
class Document:
    """What the source says of an item, where that puts it, and what reading it gave."""

    item: Item
    place: Placement
    result: ExtractionResult | None = None
    pending: bool = False
    """The file has not been read since it last changed. Until it is, `result` may hold its earlier text."""
    pushed: Pushed | None = None
    """Set in a custom source, where this is the only copy of what a script sent."""
    text_audience: EffectiveAcl | None = None
    """Who could read the earlier text of a pending file that has gained readers. Nobody else finds it meanwhile."""
    takedown: str | None = None
    """The id of the take-down that hides it. It stays with the document wherever that moves."""

    @property
    def attempts(self) -> int:
        return self.result.attempts if self.result else 0

    @property
    def embedding(self) -> Embedding | None:
        return self.result.embedding if self.result else None

    @property
    def is_excluded(self) -> bool:
        """Whether it is a private key or is hidden. It stays indexed, or every job would read the file again."""
        return self.result is not None and self.result.content.status in ("excluded", "hidden")

    @property
    def audience(self) -> EffectiveAcl:
        """Who may find it just now."""
        place = self.place
        if place.held_at or place.withdrawn or self.is_excluded:
            return EffectiveAcl()
        return place.audience.within(self.text_audience) if self.pending and self.text_audience else place.audience

    @classmethod
    def reconciled(cls, item: Item, place: Placement, before: Self | None) -> Self:
        """Return the document for an item as it is now, with as much of the text in `before` as is safe to keep."""
        if before and before.takedown:
            return cls(item, place, before.result, takedown=before.takedown)
        if item.barrier:
            return cls(item, place, ExtractionResult(Content(item.barrier.status, item.barrier.reason)))
        if item.is_folder:
            return cls(item, place)
        if before is None or before.item.barrier or before.result is None or before.result.has_lost_body:
            return cls(item, place, pending=True)
        # The rules now allow a private key here, and one may have been cut out of the stored text.
        if place.may_be_a_key and not (before.place.may_be_a_key or before.result.key):
            return cls(item, place, pending=True)
        earlier = replace(before.result, attempts=0, retry_at=None)
        # Two files can share a version, so nobody finds this text until the fill has found the same bytes.
        if not _is_same_file(before.item, item):
            if earlier.key and before.item.size == item.size:
                return cls(item, place, earlier, pending=True, text_audience=EffectiveAcl())
            return cls(item, place, pending=True)
        if not before.pending and same_bytes(before.item, item):
            return cls(item, place, before.result)
        # Earlier text stays searchable until the new arrives, but not for anyone who could not read it then.
        trusted = before.text_audience or before.place.audience
        if not place.audience.exceeds(trusted):
            return cls(item, place, earlier, pending=True)
        # Only the stamp has moved, as after a chmod. If the fill finds the same bytes, this text spares an extraction.
        if earlier.key and before.item.version == item.version and (before.text_audience or not before.pending):
            return cls(item, place, earlier, pending=True, text_audience=trusted)
        return cls(item, place, pending=True)

    def with_embedding(self, embedding: Embedding | None) -> Self:
        if not self.result or embedding is self.embedding:
            return self
        return replace(self, result=replace(self.result, embedding=embedding))

    def keeping_embedding_of(self, before: Self | None) -> Self:
        """Keep the vectors if the text is the same. Equal input counts too, since the pipeline may redact it."""
        if self.embedding or not (self.result and before and before.result and (earlier := before.embedding)):
            return self
        ours, theirs = self.result.content, before.result.content
        is_same_input = ours.body == theirs.body if self.pushed else ours.digest and ours.digest == theirs.digest
        is_same = ours.body and (is_same_input or earlier.key == embedding_key(earlier.model, preview(ours.body)))
        return self.with_embedding(earlier) if is_same else self

    def under(self, takedowns: Takedowns, before: Self | None) -> Self:
        """Hide it if a take-down covers it, or has covered it and still stands. Otherwise undo any hiding."""
        standing = (one for one in (self.takedown, before.takedown if before else None) if takedowns.with_id(one))
        takedown = next(standing, None) or takedowns.covering(self.item.id, self.place.ancestors)
        if not (takedown := takedown or self._saved_anew(takedowns, before)):
            return self._unhidden() if self.takedown else self
        result = ExtractionResult(hidden_content(self.result.content if self.result else None, bool(self.pushed)))
        hidden = replace(self, result=result, pending=False, text_audience=None, takedown=takedown)
        return self if hidden == self else hidden

    def _saved_anew(self, takedowns: Takedowns, before: Self | None) -> str | None:
        """Return the take-down of a missing file that this one has replaced, as the fill first gives it its text."""
        if not (before and before.pending and self.result) or (before.result and before.result.content.digest):
            return None
        content, saved_at = self.result.content, self.item.updated_at
        sketch = cache(lambda: sketch_of(content.body or ""))
        for entry in takedowns.entries:
            if entry.missed_at and not (saved_at and saved_at > entry.missed_at + MAX_CLOCK_SKEW):
                is_new = not saved_at or saved_at > entry.at - MAX_CLOCK_SKEW
                if (entry.digest and entry.digest == content.digest) or (
                    is_new and are_similar(entry.sketch, sketch())
                ):
                    return entry.id
        return None

    def _unhidden(self) -> Self:
        if not (self.pushed and self.result):
            return self.reconciled(self.item, self.place, None)
        content = replace(self.pushed.content(), conditions=self.result.content.conditions)
        return replace(self, result=ExtractionResult(content), takedown=None)

    def without_private_keys(self) -> Self:
        """Cut private keys out of the text. A pushed document stays whole, since the index has the only copy."""
        if not self.result or self.pushed or self.place.may_be_a_key:
            return self
        if (content := without_keys(self.result.content)) is self.result.content:
            return self
        # The cut text gets no extraction key, since a copy that the rules allow in full must be read for itself.
        return replace(self, result=ExtractionResult(content))

    def due_again(self) -> Self:
        """Mark a file to be read anew, with no text to reuse. Its text stays searchable until the new arrives."""
        if not self.result or self.item.barrier or self.pushed or self.takedown:
            return self
        return replace(self, result=replace(self.result, key=None, attempts=0, retry_at=None), pending=True)


def hidden_content(content: Content | None, is_pushed: bool) -> Content:
    """Keep only the digest, by which copies are known, and where a pushed document's readers came from."""
    conditions = content.conditions if content and is_pushed else []
    return Content(
        "hidden", "An operator has hidden it.", digest=content.digest if content else None, conditions=conditions
    )


def _is_same_file(before: Item, now: Item) -> bool:
    proofs = ((before.id, now.id), (before.identity, now.identity), (before.hash, now.hash))
    return any(ours and ours == theirs for ours, theirs in proofs)


def same_bytes(before: Item, now: Item) -> bool:
    """Whether the source gives no sign that a file's bytes have changed."""
    return (before.version, before.stamp, before.barrier) == (now.version, now.stamp, now.barrier)
