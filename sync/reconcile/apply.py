"""Carries out a plan, one phase after another."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby

from pipelines.index import SourceIndex
from sync.batching import batches_by_size
from sync.model.document import Document
from sync.progress import Progress
from sync.reconcile.plan import Phase, Step
from sync.store.loader import Stored, load
from sync.store.writer import Edit, Writer

REQUESTS_AT_ONCE = 3  # The cluster writes two batches while we prepare the third.

BeforeDelete = Callable[[list[Document]], None]
"""A hook that is given documents, with their text, just before they are deleted."""


def apply(
    plan: Iterable[Step], index: SourceIndex, writer: Writer, progress: Progress, before_delete: BeforeDelete | None
) -> None:
    def carry_out(steps: list[Step]) -> int:
        deletions = (step for step in steps if step.action == "deleted" and step.phase != Phase.FINISH_MOVES)
        to_pass_on = {step.id for step in deletions} if before_delete else set()
        with_text = to_pass_on | {step.text_from for step in steps if step.text_from}
        stored = load(index, with_text, with_body=True)
        stored |= load(index, {step.id for step in steps if step.action != "added"} - with_text, with_body=False)
        if before_delete and to_pass_on:
            before_delete([stored[id_].document for id_ in to_pass_on & stored.keys()])
        writer.commit([_edit(step, stored) for step in steps])
        return len(steps)

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        for _, phase in groupby(plan, lambda step: step.phase):
            under_way: deque[Future[int]] = deque()
            for steps in batches_by_size(phase, lambda step: step.size):
                under_way.append(threads.submit(carry_out, steps))
                if len(under_way) == REQUESTS_AT_ONCE:
                    progress.advance(under_way.popleft().result())
            for batch in under_way:
                progress.advance(batch.result())


def _edit(step: Step, stored: dict[str, Stored]) -> Edit:
    moved_from = stored.get(step.text_from) if step.text_from and step.text_from != step.id else None

    def revise(current: Document | None) -> Document | None:
        return (
            Document.reconciled(*step.target, moved_from.document if moved_from else current) if step.target else None
        )

    return Edit(step.id, stored.get(step.id), revise)
