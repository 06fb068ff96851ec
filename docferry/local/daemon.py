"""A server process that outlives the command that started it."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from docferry.errors import ServiceError
from docferry.local.account import Account

HOST = "127.0.0.1"
START_TIMEOUT = 180
STOP_TIMEOUT = 30


class Daemon:
    def __init__(self, title: str, files: Path) -> None:
        """`files` with a suffix names its record and its log."""
        self.title = title
        self._record = files.with_suffix(".json")
        self._log = files.with_suffix(".log")

    @property
    def url(self) -> str | None:
        """Its address, if it is running."""
        return f"http://{HOST}:{self._read()['port']}" if self._process() else None

    def choose_port(self) -> int:
        """The one it had before if that is free, so that its address lasts."""
        with suppress(OSError):
            return free_port(int(self._read().get("port", 0)))
        return free_port()

    def start(self, command: Sequence[str | Path], port: int, folder: Path, account: Account, **variables: str) -> None:
        # A fresh environment, since ours holds the sources' secrets.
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
        deadline = time.monotonic() + START_TIMEOUT
        while url := self.url:
            if is_ready(url):
                return url
            if time.monotonic() > deadline:
                raise ServiceError(
                    f"The local {self.title} does not answer. See {self._log}, and `docferry services down`."
                )
            time.sleep(0.2)
        raise ServiceError(f"The local {self.title} stopped as it was starting. The cause is in {self._log}.")

    def stop(self) -> None:
        if not (process := self._process()):
            return
        family = [process, *process.children(recursive=True)]
        for signal in (psutil.Process.terminate, psutil.Process.kill):
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    signal(member)
            deadline = time.monotonic() + STOP_TIMEOUT
            while (family := list(filter(_is_alive, family))) and time.monotonic() < deadline:
                time.sleep(0.1)

    def _read(self) -> dict[str, int | str]:
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads(self._record.read_bytes()))
        return {}

    def _process(self) -> psutil.Process | None:
        """Process ids are used again, so ours is known by the folder in its command line."""
        if record := self._read():
            with suppress(psutil.Error):
                process = psutil.Process(int(record["pid"]))
                if any(str(record["folder"]) in argument for argument in _command_line(process)):
                    return process
        return None


def free_port(preferred: int = 0) -> int:
    with socket.create_server((HOST, preferred)) as probe:
        return int(probe.getsockname()[1])


def _command_line(process: psutil.Process) -> list[str]:
    """It is empty for a moment each time that a process becomes another program, as a start script does."""
    for _ in range(100):
        if (words := process.cmdline()) or not _is_alive(process):
            break
        time.sleep(0.01)
    return words


def _is_alive(process: psutil.Process) -> bool:
    """In a container with no init, an orphan that has ended stays a zombie for good."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
