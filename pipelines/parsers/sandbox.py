"""Runs parsers in child processes, each with a deadline, a memory cap and none of our secrets."""

import atexit
import errno
import os
import pickle
import queue
import resource
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, ParamSpec, TypeVar, cast

from pipelines.parsers import OutOfTime, Unreadable

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

MEMORY = 1_000_000_000
MOST_FILES = 2
ENVIRONMENT = ("PATH", "TMPDIR", "LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE")
READY = b"."

_idle: queue.LifoQueue["_Child"] = queue.LifoQueue()


class SandboxError(Exception):
    """No parser can run just now, whatever the file."""


class _Crashed(Exception):
    pass


def call(
    seconds: float, parser: Callable[Arguments, Result], /, *arguments: Arguments.args, **options: Arguments.kwargs
) -> Result:
    """Files among the arguments reach the parser open, and at their start. Whatever goes wrong is `Unreadable`."""
    for _ in range(2):  # The first may have been ended from outside, through no fault of the file.
        try:
            child = _idle.get_nowait()
        except queue.Empty:
            child = _Child()
        with suppress(_Crashed):
            outcome = child.ask(seconds, parser, arguments, options)
            _idle.put(child)
            if isinstance(outcome, Exception):
                raise outcome
            return cast(Result, outcome)
    raise Unreadable("The parser crashes on this file, which may be damaged.")


@atexit.register
def _dismiss_the_idle() -> None:
    while not _idle.empty():
        _idle.get().end()


class _Child:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        environment = {name: os.environ[name] for name in ENVIRONMENT if name in os.environ}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=environment | {"PYTHONPATH": os.pathsep.join(sys.path), "LANG": "C.UTF-8"},
                start_new_session=True,  # Ctrl-C is for us to handle.
            )
        if self._socket.recv(1) != READY:
            raise SandboxError(f"The parsers' process does not start (status {self.end()}). Install docferry again.")

    def ask(self, seconds: float, parser: object, arguments: tuple[Any, ...], options: dict[str, Any]) -> object:
        files = {place: argument for place, argument in enumerate(arguments) if hasattr(argument, "fileno")}
        plain = [None if place in files else argument for place, argument in enumerate(arguments)]
        modes = {place: "r+b" if file.writable() else "rb" for place, file in files.items()}
        descriptors = [file.fileno() for file in files.values()]  # First, since that moves a spooled file to disk.
        for file in files.values():
            file.flush()
        # Both processes move one offset, and our buffers rely on finding it where they left it.
        offsets = {descriptor: os.lseek(descriptor, 0, os.SEEK_CUR) for descriptor in descriptors}
        try:
            socket.send_fds(self._socket, [READY], descriptors)
            self._socket.sendall(pickle.dumps((seconds, parser, plain, options, modes)))
            with self._socket.makefile("rb") as reply:
                return pickle.load(reply)
        except (EOFError, ConnectionError, pickle.UnpicklingError):
            if self.end() == -signal.SIGALRM:
                raise OutOfTime("Reading the file took longer than `timeout`.") from None
            raise _Crashed from None
        finally:
            for descriptor, offset in offsets.items():
                os.lseek(descriptor, offset, os.SEEK_SET)

    def end(self) -> int:
        self._socket.close()
        self._process.kill()
        return self._process.wait()


def _serve(parent: socket.socket) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # There is a lower limit already.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    parent.sendall(READY)
    while (message := socket.recv_fds(parent, 1, MOST_FILES))[0]:
        with parent.makefile("rb") as request, ExitStack() as opened:
            seconds, parser, arguments, options, modes = pickle.load(request)
            for (place, mode), descriptor in zip(modes.items(), message[1], strict=True):
                arguments[place] = opened.enter_context(open(descriptor, mode))
                arguments[place].seek(0)
            # Left unhandled, the signal ends native code too, and needs no parent to be alive.
            signal.setitimer(signal.ITIMER_REAL, seconds)
            outcome = _outcome(parser, arguments, options)
            signal.setitimer(signal.ITIMER_REAL, 0)
        parent.sendall(pickle.dumps(outcome))


def _outcome(parser: Callable[..., object], arguments: list[Any], options: dict[str, Any]) -> object:
    try:
        return parser(*arguments, **options)
    except Unreadable as refusal:
        return refusal
    except MemoryError:
        return Unreadable(f"Reading the file takes more than {MEMORY // 10**9} GB of memory.", "too_large")
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return error
        return Unreadable(f"The file may be damaged: {str(error)[:200] or type(error).__name__}")


if __name__ == "__main__":
    _serve(socket.socket(fileno=0))
