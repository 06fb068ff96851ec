"""Hears of changes from the kernel. It is told only of those made on this machine."""

import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import watchfiles
from watchfiles._rust_notify import WatchfilesRustInternalError

from connectors import SourceError


def watch(
    root: Path, identify_root: Callable[[], object], matters: Callable[[str], bool], stop: threading.Event
) -> Iterator[None]:
    while not stop.is_set():
        watched, is_new = identify_root(), True
        try:
            for changes in watchfiles.watch(
                root,
                watch_filter=lambda _change, path: matters(path),
                debounce=1000,
                step=200,
                rust_timeout=1000,
                yield_on_timeout=True,
                stop_event=stop,
                ignore_permission_denied=True,
            ):
                if changes or is_new:
                    is_new = False
                    yield
                if identify_root() != watched:  # It was mounted or replaced, and the watch is on what was there.
                    break
        except WatchfilesRustInternalError:  # One name that is not UTF-8 ends a watch.
            stop.wait(0.5)
            yield
        except OSError as error:
            raise SourceError(f"Cannot watch {root} ({error}). On Linux, raise fs.inotify.max_user_watches.") from error
