"""A program that prints what the kernel says of changes below a folder, as a line of JSON in each interval.

It is a process of its own because watchfiles holds Python's lock while it walks a tree, which on a large or hung
mount would stop every other thread.
"""

import json
import sys

import watchfiles
from watchfiles._rust_notify import WatchfilesRustInternalError


def main(root: str, interval_ms: int, quiet_ms: int) -> None:
    """Print lists of changed paths until nobody reads them. Print null at first, and after any gap in the watch."""
    while True:
        is_new = True
        try:
            for changes in watchfiles.watch(
                root,
                watch_filter=None,
                debounce=interval_ms,
                step=quiet_ms,
                rust_timeout=interval_ms,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                print(json.dumps(None if is_new else [path for _, path in changes]), flush=True)
                is_new = False
        except (WatchfilesRustInternalError, OSError) as error:
            if is_new or isinstance(error, OSError):  # Otherwise it met a name that is not UTF-8, which ends a watch.
                sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
