"""Hears of changes from the kernel. It is told only of those made on this machine."""

import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import watchfiles
from watchfiles._rust_notify import WatchfilesRustInternalError

from connectors import SourceError


def watch(root: Path, identify_root: Callable[[], object], stop: threading.Event) -> Iterator[set[Path] | None]:
    """Yield the paths that have changed, or None when anything may have."""
    while not stop.is_set():
        watched, is_new = identify_root(), True
        try:
            for changes in watchfiles.watch(
                root,
                watch_filter=None,
                debounce=1000,
                step=200,
                rust_timeout=1000,
                yield_on_timeout=True,
                stop_event=stop,
                ignore_permission_denied=True,
            ):
                if identify_root() != watched:  # It was mounted or replaced, and the watch is on what was there.
                    break
                paths = {Path(path) for _, path in changes}
                if is_new or paths:
                    yield None if is_new or root in paths else paths
                is_new = False
        except WatchfilesRustInternalError:  # One name that is not UTF-8 ends a watch.
            stop.wait(0.5)
            yield None
        except OSError as error:
            raise SourceError(f"Cannot watch {root} ({error}). On Linux, raise fs.inotify.max_user_watches.") from error
