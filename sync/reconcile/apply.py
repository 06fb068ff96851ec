"""Carries out a plan."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby

from pipelines.index import SourceIndex
from pipelines.index.cluster import Json
from pipelines.index.store.documents import Stored
from sync.model.document import Document
from sync.progress import Progress
from sync.reconcile.plan import Phase, Step
from sync.store.writer import Edit, Writer, batches_by_size

REQUESTS_AT_ONCE = 3  # The cluster writes two batches while we prepare the third.


Keep = Callable[[list[Json]], None]
"""Is given whole documents just before they are deleted."""


def apply(plan: Iterable[Step], index: SourceIndex, writer: Writer, progress: Progress, keep: Keep | None) -> None:
    def carry_out(steps: list[Step]) -> int:
        to_keep = {step.id for step in steps if keep and step.action == "deleted" and step.phase != Phase.FINISH_MOVES}
        with_text = to_keep | {step.text_from for step in steps if step.text_from}
        stored = index.get(with_text, with_body=True)
        stored |= index.get({step.id for step in steps if step.action != "added"} - with_text, with_body=False)
        if keep and to_keep:
            keep([stored[id_].source for id_ in to_keep & stored.keys()])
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
    origin = stored.get(step.text_from) if step.text_from and step.text_from != step.id else None

    def revise(current: Document | None) -> Document | None:
        before = Document.from_json(origin.source) if origin else current
        return Document.reconciled(*step.target, before) if step.target else None

    return Edit(step.id, stored.get(step.id), revise)
