"""Draws a job's progress on the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars

from docferry.cli.terminal import err
from sync.progress import Progress


class _Bar(Progress):
    def __init__(self, display: bars.Progress, source: str) -> None:
        self._display = display
        self._source = source
        self._task = display.add_task(source, total=None)

    def begin(self, stage: str, total: int | None = None) -> None:
        self._display.remove_task(self._task)
        self._task = self._display.add_task(f"{self._source}: {stage}", total=total)

    def advance(self, steps: int = 1) -> None:
        self._display.advance(self._task, steps)


@contextmanager
def progress_bar(source: str) -> Iterator[Progress]:
    if not err.is_terminal:
        yield Progress()
        return
    columns = (
        "{task.description}",
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(compact=True),
    )
    with bars.Progress(*columns, console=err, transient=True) as display:
        yield _Bar(display, source)
