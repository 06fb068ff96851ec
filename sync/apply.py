"""Carries out a plan."""

from collections.abc import Iterable, Iterator

from pipelines.index import SourceIndex
from pipelines.index.documents import Stored
from sync.document import Document
from sync.plan import Step
from sync.progress import Progress
from sync.writer import Edit, Writer

BATCH_STEPS = 1000
BATCH_TEXT = 4_000_000


def apply(plan: Iterable[Step], index: SourceIndex, writer: Writer, progress: Progress) -> None:
    for steps in _batches(plan):
        with_text = {step.text_from for step in steps if step.text_from}
        stored = index.get(with_text, with_body=True)
        stored |= index.get({step.id for step in steps if step.action != "added"} - with_text, with_body=False)
        writer.commit([_edit(step, stored) for step in steps])
        progress.advance(len(steps))


def _edit(step: Step, stored: dict[str, Stored]) -> Edit:
    origin = stored.get(step.text_from) if step.text_from and step.text_from != step.id else None

    def revise(current: Document | None) -> Document | None:
        before = Document.from_json(origin.source) if origin else current
        return Document.reconciled(*step.target, before) if step.target else None

    return Edit(step.id, stored.get(step.id), revise)


def _batches(steps: Iterable[Step]) -> Iterator[list[Step]]:
    batch: list[Step] = []
    text = 0
    for step in steps:
        if batch and (step.phase != batch[0].phase or len(batch) == BATCH_STEPS or text > BATCH_TEXT):
            yield batch
            batch, text = [], 0
        batch.append(step)
        text += step.text_length
    if batch:
        yield batch
