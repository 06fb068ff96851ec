"""A connector's errors, grouped by what the caller does next. Their messages are for people, and hold no secret."""

from connectors.items import Barrier


class SourceError(Exception):
    """Raised when the source cannot be used just now. The job stops."""


class SetupError(SourceError):
    """Raised when the source's settings cannot work as they are."""


class NotSignedIn(SetupError):
    """Raised when the source has no secret yet, so that `docferry auth` is needed."""


class Interrupted(SourceError):
    """Raised when a request breaks off or the server fails, which may concern one file or all of them."""


class CursorExpired(SourceError):
    """Raised when the change feed cannot go on from this cursor. The job scans instead."""


class FileRefused(Exception):
    """Raised when the source works but will not give this file. The job records why, and goes on."""

    def __init__(self, barrier: Barrier) -> None:
        super().__init__(barrier.reason)
        self.barrier = barrier


VANISHED = Barrier("failed", "The file was moved or deleted after it was listed.")
CHANGED = Barrier("failed", "The file changed after it was listed. The next job reads it.")
