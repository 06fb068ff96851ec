"""A thread pool and a semaphore that bound, in bytes, how far work may run ahead of its consumer."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

BATCH_TIMEOUT = 1.0  # Seconds for which a result waits for its batch to fill.


class ByteSemaphore:
    """Limits the bytes that threads hold together. A request for more than the limit is granted when it is alone."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._reserved = 0
        self._released = threading.Condition()

    @contextmanager
    def reserve(self, size: int) -> Iterator[None]:
        with self._released:
            self._released.wait_for(lambda: not self._reserved or self._reserved + size <= self._size)
            self._reserved += size
        try:
            yield
        finally:
            with self._released:
                self._reserved -= size
                self._released.notify_all()


class WorkerPool(Generic[Task, Result]):
    """Works through tasks in several threads, and pauses whenever a full batch of results is waiting."""

    def __init__(
        self, tasks: Iterator[Task], work: Callable[[Task], Result], size_of: Callable[[Result], int], batch_size: int
    ) -> None:
        self._tasks, self._work, self._size_of, self._batch_size = tasks, work, size_of, batch_size
        self._next_task = threading.Lock()
        self._changed = threading.Condition()
        self._results: list[Result] = []
        self._size = 0
        self._running = 0
        self._stopping = False
        self._error: BaseException | None = None

    def batches(self, threads: int) -> Generator[list[Result], None, None]:
        """Yield the results in batches. If a task raises, the finished ones are still yielded before its error."""
        self._running = threads
        for _ in range(threads):
            threading.Thread(target=self._run, daemon=True).start()  # Daemons, so that Ctrl-C waits for no download.
        try:
            finished = False
            while not finished:
                with self._changed:
                    self._changed.wait_for(lambda: self._size >= self._batch_size or not self._running, BATCH_TIMEOUT)
                    batch, self._results, self._size = self._results, [], 0
                    finished = not self._running
                    self._changed.notify_all()
                if batch:
                    yield batch
        finally:
            with self._next_task, self._changed:
                self._stopping = True
                self._changed.notify_all()
        if self._error:
            raise self._error

    def _run(self) -> None:
        try:
            while (task := self._take()) is not None:
                result = self._work(task)
                with self._changed:
                    self._changed.wait_for(lambda: self._size < self._batch_size or self._stopping)
                    self._results.append(result)
                    self._size += self._size_of(result)
                    if self._size >= self._batch_size:
                        self._changed.notify_all()
        except BaseException as error:
            self._error = self._error or error
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def _take(self) -> Task | None:
        with self._next_task:
            return None if self._stopping or self._error else next(self._tasks, None)
