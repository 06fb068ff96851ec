"""Runs parsers in child processes, each with a deadline and a memory cap, and checks what they answer."""

import atexit
import errno
import os
import pickle
import queue
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast, get_type_hints

from pydantic import TypeAdapter

from pipelines.parsers import OutOfTime, Unreadable, UnreadableStatus, child, replies
from pipelines.parsers.replies import Kind

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

ENVIRONMENT = ("PATH", "TMPDIR", "LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE")
START_TIMEOUT = 60
REPLY_TIMEOUT = 10  # This is added to the parser's own time, to load it and to pass its arguments and its reply.
MAX_REASON_LENGTH = 1000
MIN_FREE_SPACE = 1_000_000_000
CHUNK_SIZE = 1 << 20

_idle: queue.LifoQueue["_Child"] = queue.LifoQueue()


class SandboxError(Exception):
    """Raised when no child process can start, so that no parser can run on any file."""


class _Crashed(Exception):
    """Raised when a child died, or sent a reply that is not valid."""


class _ErrorReply(NamedTuple):
    reason: str
    status: UnreadableStatus


def call(
    seconds: float, parser: Callable[Arguments, Result], /, *arguments: Arguments.args, **options: Arguments.kwargs
) -> Result:
    """Run a parser, whose result must fit its return annotation. Any failure on the file raises `Unreadable`.

    Files among the arguments reach the parser open, and at their start.
    """
    for _ in range(2):  # The first child may have been killed from outside, through no fault of the file.
        try:
            process = _idle.get_nowait()
        except queue.Empty:
            process = _Child()
        with suppress(_Crashed):
            outcome = process.run(seconds, parser, arguments, options)
            _idle.put(process)
            if isinstance(outcome, Exception):
                raise outcome
            return cast(Result, outcome)
    raise Unreadable("The parser crashes on this file, which may be damaged.")


@atexit.register
def _stop_idle_children() -> None:
    while not _idle.empty():
        _idle.get().kill()


class _Child:
    """One child process, which runs one parser at a time."""

    def __init__(self) -> None:
        self._socket, child_socket = socket.socketpair()
        environment = {name: os.environ[name] for name in ENVIRONMENT if name in os.environ}
        with child_socket:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", child.__name__],
                stdin=child_socket.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=environment | {"PYTHONPATH": os.pathsep.join(sys.path), "LANG": "C.UTF-8"},
                start_new_session=True,  # Ctrl-C is for us to handle.
            )
        try:
            self._read(time.monotonic() + START_TIMEOUT, len(child.READY))
        except (EOFError, OSError):
            status = self.kill()
            raise SandboxError(
                f"The child process that parses files does not start (exit status {status}). Reinstall docferry."
            ) from None

    def run(self, seconds: float, parser: object, arguments: tuple[Any, ...], options: dict[str, Any]) -> object:
        """Run a parser in the child, and return its result or the exception to raise in its place."""
        result_type = _result_type(parser.func if isinstance(parser, partial) else parser)
        files = {place: argument for place, argument in enumerate(arguments) if hasattr(argument, "fileno")}
        plain = [None if place in files else argument for place, argument in enumerate(arguments)]
        modes = {place: "r+b" if file.writable() else "rb" for place, file in files.items()}
        descriptors = [file.fileno() for file in files.values()]  # This moves a spooled file to disk, so do it first.
        for file in files.values():
            file.flush()
        # Both processes move one offset, and our buffers rely on finding it where they left it.
        offsets = {descriptor: os.lseek(descriptor, 0, os.SEEK_CUR) for descriptor in descriptors}
        request = pickle.dumps((seconds, parser, plain, options, modes))
        # The child times itself, but one that a file has taken over can stop its timer.
        deadline = time.monotonic() + seconds + REPLY_TIMEOUT
        try:
            socket.send_fds(self._socket_until(deadline), [child.READY], descriptors)
            self._socket_until(deadline).sendall(request)
            return _outcome(*replies.decode(partial(self._read, deadline)), result_type)
        except (EOFError, OSError, ValueError) as error:
            if self.kill() == -signal.SIGALRM or isinstance(error, TimeoutError):
                raise OutOfTime("Reading the file took longer than `timeout`.") from None
            raise _Crashed from None
        finally:
            for descriptor, offset in offsets.items():
                os.lseek(descriptor, offset, os.SEEK_SET)

    def kill(self) -> int:
        self._socket.close()
        self._process.kill()
        return self._process.wait()

    def _read(self, deadline: float, size: int) -> bytes:
        received = bytearray()
        while len(received) < size:
            if not (chunk := self._socket_until(deadline).recv(min(size - len(received), CHUNK_SIZE))):
                raise EOFError
            received += chunk
        return bytes(received)

    def _socket_until(self, deadline: float) -> socket.socket:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._socket.settimeout(seconds)
        return self._socket


@cache
def _result_type(parser: object) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(parser, include_extras=True)["return"])


def _outcome(kind: Kind, value: object, result_type: TypeAdapter[Any]) -> object:
    """Turn a reply into a result or an exception. Raises `ValueError` if the value has the wrong shape."""
    if kind is Kind.RESULT:
        return result_type.validate_python(value, strict=True)
    if kind is Kind.DISK_FULL:
        # A full disk stops the job, so the child's word is not enough.
        if shutil.disk_usage(tempfile.gettempdir()).free < MIN_FREE_SPACE:
            return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return Unreadable("Reading the file takes more room than the temporary folder has.", "too_large")
    reason, status = TypeAdapter(_ErrorReply).validate_python(value, strict=True)
    return (OutOfTime if kind is Kind.OUT_OF_TIME else Unreadable)(reason[:MAX_REASON_LENGTH], status)
