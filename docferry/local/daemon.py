"""A server process that outlives the command that started it."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from secrets import randbelow

import psutil

from docferry.errors import ServiceError
from docferry.local.account import Account

HOST = "127.0.0.1"
# Below the ephemeral range, where an outgoing connection could take the port before Java listens on it.
PORTS = range(20_000, 30_000)
START_TIMEOUT = 180
STOP_TIMEOUT = 30


class Daemon:
    """Starts, finds and stops one background server, through a JSON record of its process id, folder and port.

    A server may have been started by an older docferry, so the record's name and keys cannot change.
    """

    def __init__(self, title: str, files: Path) -> None:
        """`files` is the path of its record and its log, without their suffixes."""
        self.title = title
        self._record = files.with_suffix(".json")
        self._log = files.with_suffix(".log")

    @property
    def url(self) -> str | None:
        """The server's address, or None if it is not running."""
        return f"http://{HOST}:{self._read()['port']}" if self._process() else None

    def choose_port(self) -> int:
        """The port that it had before if that is free, so that its address lasts, or else any free port."""
        if last := int(self._read().get("port", 0)):
            with suppress(OSError), socket.create_server((HOST, last)):
                return last
        return free_port()

    def start(self, command: Sequence[str | Path], port: int, folder: Path, account: Account, **variables: str) -> None:
        # The server gets a fresh environment, since ours holds the sources' secrets.
        environment = {"PATH": os.defpath, "LANG": "C.UTF-8", "HOME": str(folder)} | variables
        self._log.touch(0o600)
        with self._log.open("wb") as log:
            child = psutil.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **account.process_options,
            )
        self._record.write_text(json.dumps({"pid": child.pid, "folder": str(folder), "port": port}))

    def wait_until(self, is_ready: Callable[[str], bool]) -> str:
        """Wait until `is_ready` accepts the server's address, and return that."""
        deadline = time.monotonic() + START_TIMEOUT
        while url := self.url:
            if is_ready(url):
                return url
            if time.monotonic() > deadline:
                raise ServiceError(
                    f"The local {self.title} does not answer. The cause may be in {self._log}. "
                    "To restart it, run `docferry services down`, then this command again."
                )
            time.sleep(0.2)
        raise ServiceError(f"The local {self.title} stopped as it was starting. The cause is in {self._log}.")

    def stop(self) -> None:
        """Ask the server and its children to end, and kill those that do not."""
        if not (process := self._process()):
            return
        processes = [process, *process.children(recursive=True)]
        for signal in (psutil.Process.terminate, psutil.Process.kill):
            for member in processes:
                with suppress(psutil.NoSuchProcess):
                    signal(member)
            deadline = time.monotonic() + STOP_TIMEOUT
            while (processes := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
                time.sleep(0.1)

    def _read(self) -> dict[str, int | str]:
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads(self._record.read_bytes()))
        return {}

    def _process(self) -> psutil.Process | None:
        """The running server, if any. Process ids are reused, so its command line must name the recorded folder."""
        if record := self._read():
            with suppress(psutil.Error):
                process = psutil.Process(int(record["pid"]))
                if any(str(record["folder"]) in argument for argument in _command_line(process)):
                    return process
        return None


def free_port() -> int:
    """A port on which nothing listens, for a server that is about to start."""
    start = randbelow(len(PORTS))  # So that servers which start together choose different ones.
    for port in chain(PORTS[start:], PORTS[:start]):
        try:
            with socket.create_server((HOST, port)):
                return port
        except OSError as error:
            cause = os.strerror(error.errno or 0)
    raise ServiceError(
        f"Cannot listen on {HOST}, on any port from {PORTS[0]} to {PORTS[-1]} ({cause}). "
        "Check that the loopback interface is up, and that this account may listen on it."
    )


def _command_line(process: psutil.Process) -> list[str]:
    """A process's arguments. They are empty for a moment during an exec, as in a start script, so this waits."""
    for _ in range(100):
        if (words := process.cmdline()) or not _is_alive(process):
            break
        time.sleep(0.01)
    return words


def _is_alive(process: psutil.Process) -> bool:
    """Whether a process still runs. In a container with no init, an orphan that has ended stays a zombie for good."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
