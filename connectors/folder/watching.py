"""Watches a folder through the kernel, which knows only of changes that are made on this machine."""

import json
import os
import stat
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from connectors import SourceError

WATCHER = Path(__file__).with_name("watcher.py")
REPORT_INTERVAL_MS = 1000
QUIET_MS = 200  # Changes are reported early once none has come for so long.


def watch(root: Path, identify_root: Callable[[], object], stop: threading.Event) -> Iterator[set[Path] | None]:
    """Yield the paths that have changed, or None when anything may have."""
    while not stop.is_set():
        watched = identify_root()
        arguments = map(str, (WATCHER, root, REPORT_INTERVAL_MS, QUIET_MS))
        command, pipe = [sys.executable, "-P", *arguments], subprocess.PIPE
        # It gets a session of its own, so that Ctrl-C reaches only us.
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, start_new_session=True) as watcher:
            assert watcher.stdout and watcher.stderr  # noqa: PT018
            try:
                for line in watcher.stdout:
                    if stop.is_set() or identify_root() != watched:  # A replaced root needs a new watch.
                        break
                    if (reported := json.loads(line)) != []:
                        yield reported and _real_paths(root, reported)
                else:
                    cause = watcher.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise SourceError(f"Cannot watch {root} ({cause}). On Linux, raise the fs.inotify limits.")
            finally:
                watcher.kill()


def _real_paths(root: Path, reported: list[str]) -> set[Path] | None:
    """Return the reported paths with links resolved, or None if the change may reach beyond them."""
    paths = set()
    for path in map(Path, reported):
        # The watcher follows links, and may know a folder only by the link that leads to it.
        path = Path(os.path.realpath(path.parent), path.name)
        with suppress(OSError):
            info = path.lstat()
            if os.path.samestat(info, os.fstat(2)):  # This is our own log, and each line would start a job.
                continue
            if stat.S_ISREG(info.st_mode) and info.st_nlink > 1:  # Its other names have changed too.
                return None
        paths.add(path)
    return None if root in paths else paths
