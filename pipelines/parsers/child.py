"""The sandbox's child process. It runs one parser after another, as `sandbox` asks on its standard input."""

import errno
import pickle
import resource
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from pipelines.parsers import OutOfTime, Unreadable, replies
from pipelines.parsers.replies import Kind

MAX_MEMORY = 1_000_000_000
MAX_FILES = 2
READY = b"."


def serve(parent: socket.socket) -> None:
    """Cap this process's memory, then answer requests until the parent closes the socket."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # There is a lower limit already.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    parent.sendall(READY)
    while (message := socket.recv_fds(parent, 1, MAX_FILES))[0]:
        with parent.makefile("rb") as request, ExitStack() as opened:
            # Pickle is safe in this direction, since the parent is trusted.
            seconds, parser, arguments, options, modes = pickle.load(request)
            for (place, mode), descriptor in zip(modes.items(), message[1], strict=True):
                arguments[place] = opened.enter_context(open(descriptor, mode))
                arguments[place].seek(0)
            # Left unhandled, the signal ends native code too, and needs no parent to be alive.
            signal.setitimer(signal.ITIMER_REAL, seconds)
            reply = _encoded(*_outcome(parser, arguments, options))
            signal.setitimer(signal.ITIMER_REAL, 0)
        parent.sendall(reply)


def _outcome(parser: Callable[..., object], arguments: list[Any], options: dict[str, Any]) -> tuple[Kind, object]:
    try:
        return Kind.RESULT, parser(*arguments, **options)
    except Unreadable as error:
        return Kind.OUT_OF_TIME if isinstance(error, OutOfTime) else Kind.UNREADABLE, (error.reason, error.status)
    except MemoryError:
        return Kind.UNREADABLE, (f"Reading the file takes more than {MAX_MEMORY // 10**9} GB of memory.", "too_large")
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return Kind.DISK_FULL, None
        return Kind.UNREADABLE, (f"The file may be damaged: {str(error)[:200] or type(error).__name__}", "failed")


def _encoded(kind: Kind, value: object) -> bytes:
    try:
        return replies.encode(kind, value)
    except (ValueError, MemoryError):
        return replies.encode(Kind.UNREADABLE, ("The file gives too much text, or too many properties.", "too_large"))


if __name__ == "__main__":
    serve(socket.socket(fileno=0))
