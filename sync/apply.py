"""Carries out a plan."""

from collections.abc import Iterable
from itertools import groupby

from pipelines.index import SourceIndex
from pipelines.index.documents import Stored
from sync.document import Document
from sync.plan import Step
from sync.progress import Progress
from sync.writer import Edit, Writer, batches_by_text


def apply(plan: Iterable[Step], index: SourceIndex, writer: Writer, progress: Progress) -> None:
    phases = (steps for _, steps in groupby(plan, lambda step: step.phase))
    for steps in (batch for phase in phases for batch in batches_by_text(phase, lambda step: step.text_length)):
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
