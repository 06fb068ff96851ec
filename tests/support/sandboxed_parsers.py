"""Parsers for the sandbox's tests. They have a module of their own, so that a child process loads them quickly."""

import errno
import os
import signal
import sys
import time

from pipelines.parsers import Properties, replies
from pipelines.parsers.renditions import Thumbnail

PARENT = 0


def process_id() -> int:
    return os.getpid()


def has_loaded(module) -> bool:
    return module in sys.modules


def properties(value) -> Properties:
    return value


def picture(value) -> bytes:
    return value


def thumbnail(value) -> Thumbnail | None:
    return value


def fail(error) -> None:
    raise error


def hang() -> None:
    signal.pause()


def crash() -> None:
    signal.raise_signal(signal.SIGSEGV)


def grow() -> int:
    return len(bytearray(2 * 10**9))


def list_too_much() -> list[int]:
    return [0] * (replies.MAX_TOKENS + 1)


def find_the_disk_full() -> None:
    raise OSError(errno.ENOSPC, "No space left on device")


def leave_locked(file, copy, passwords) -> int:
    copy.write(file.read())
    return 0


def forge(reply) -> list[int]:
    """Send these bytes as the reply, and stay alive, so that the parent has only them to go by."""
    with open(PARENT, "wb", closefd=False) as parent:
        parent.write(reply)
    signal.pause()


def stall(start, then=b"") -> None:
    """Stop this process's own timer, and never finish the reply."""
    signal.setitimer(signal.ITIMER_REAL, 0)
    os.write(PARENT, start)
    while True:
        os.write(PARENT, then)
        time.sleep(0.01)


def answer_and_stop_listening() -> None:
    os.write(PARENT, replies.encode(replies.Kind.RESULT, None))
    stall(b"")
