"""Runs the real servers that some sources are tested against."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

START_TIMEOUT = 60


def find(program):
    return shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")


def require(program, package, *, as_root=False):
    """Return a program's path, or skip the test."""
    if not (path := find(program)):
        pytest.skip(f"{program} is missing: install {package}")
    if as_root and os.geteuid():
        pytest.skip(f"{program} runs only as root")
    return path


@contextmanager
def open_folder():
    """A temporary folder that a server's other users can pass through."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@contextmanager
def running(command, address, **options):
    """Start a server, wait until it listens, and end it with all its children."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, start_new_session=True, **quiet, **options) as server:
        try:
            deadline = time.monotonic() + START_TIMEOUT
            while not _listens(address):
                assert server.poll() is None, f"{command[0]} has ended"
                assert time.monotonic() < deadline, f"{command[0]} does not listen"
                time.sleep(0.02)
            yield server
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def _listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0
