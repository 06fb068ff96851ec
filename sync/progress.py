"""The hook through which a job reports how far it has got."""

import threading


class Progress:
    """Ignores all progress. Subclasses draw a bar, or stop the job by raising an exception."""

    def begin(self, stage: str, total: int | None = None) -> None:
        pass

    def advance(self, steps: int = 1) -> None:
        pass


class Stopping(BaseException):
    """Ends a job because its service is stopping. It is no failure of the source."""


class StoppableProgress(Progress):
    """Raises `Stopping` at the work's next step once the event is set."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop

    def advance(self, steps: int = 1) -> None:
        if self._stop.is_set():
            raise Stopping
