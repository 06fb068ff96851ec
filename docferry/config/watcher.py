"""Notices changes to a configuration and to the files that it is made from."""

import os
import stat
import time
from collections.abc import Callable, Collection
from pathlib import Path

from docferry.config.document import MAX_FILE_SIZE
from docferry.config.load import load_config
from docferry.config.models import Config

POLL_INTERVAL = 1.0
RETRY_INTERVAL = 10.0  # What a bad configuration lacks may be a file that we do not know to watch.

Snapshot = dict[Path, object]


class ConfigWatcher:
    """Loads a configuration, and polls its files for changes.

    It polls because editors and Kubernetes replace a file in ways that the kernel's events make hard to follow.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._other_files: Collection[Path] = ()
        self._seen: Snapshot = {}
        self.problem: str | None = None
        """Why the files as they are now cannot be used, while an earlier configuration still runs."""

    def load(self, use: Callable[[Config], None]) -> None:
        """Load the configuration and pass it to `use`. The files then count as seen, even if either step raised."""
        seen = self._snapshot()
        try:
            config = load_config(self._path)
            self._other_files = config.other_files
            seen = {path: seen.get(path, state) for path, state in self._snapshot().items()}
            use(config)
            self.problem = None
        except Exception as error:
            self.problem = str(error)
            raise
        finally:
            self._seen = seen

    def has_changed(self) -> bool:
        return self._snapshot() != self._seen

    def wait_for_change(self) -> None:
        """Block until the files have changed, or it is time to retry a bad configuration.

        The files must then stay the same for one poll, since a half-written one may lack its `exclude`.
        """
        before, retry_at = self._seen, time.monotonic() + RETRY_INTERVAL
        while True:
            time.sleep(POLL_INTERVAL)
            now = self._snapshot()
            if now == before and (now != self._seen or (self.problem and time.monotonic() > retry_at)):
                return
            before = now

    def _snapshot(self) -> Snapshot:
        return {path: _state(path) for path in self._other_files} | {self._path: _text(self._path)}


def _text(path: Path) -> bytes | None:
    if not os.path.isfile(path):  # A pipe can be read only once.
        return None
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_SIZE + 1)
    except OSError:
        return None


def _state(path: Path) -> tuple[int, int, int] | None:
    try:
        info = path.stat()
    except OSError:
        return None
    return None if stat.S_ISFIFO(info.st_mode) else (info.st_ino, info.st_size, info.st_ctime_ns)
