"""Runs a converter on a copy of a file, in a folder of its own."""

import os
import shutil
import signal
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from pipelines.parsers import OutOfTime, Unreadable

POLL = 0.05


class Outcome(NamedTuple):
    was_stopped: bool = False
    """For giving too much."""
    complaint: str | None = None
    """Why it unpacked only a part."""


def run(
    file: IO[bytes], output: IO[bytes], command: Sequence[str], *, unpacks: bool, most_bytes: int, seconds: float
) -> Outcome:
    """Fill `output` with what it prints, or with a tar of what it unpacks."""
    name, deadline = Path(command[0]).name, time.monotonic() + seconds
    with tempfile.TemporaryDirectory(prefix="docferry-") as scratch, tempfile.TemporaryFile() as messages:
        copy, folder = Path(scratch, "file"), Path(scratch, "unpacked")
        folder.mkdir()
        with copy.open("wb") as to:
            shutil.copyfileobj(file, to)
        process = subprocess.Popen(
            [word.replace("{file}", str(copy)) for word in command],
            cwd=folder,
            env=os.environ | {"HOME": scratch},
            stdin=subprocess.DEVNULL,
            stdout=messages if unpacks else output,
            stderr=messages,
            process_group=0,
        )

        def is_too_much() -> bool:
            printed = sum(os.fstat(stream.fileno()).st_size for stream in (output, messages))
            return printed + sum(path.lstat().st_size for path in _files(folder)) > most_bytes

        try:
            while process.poll() is None and not is_too_much():
                if time.monotonic() > deadline:
                    raise OutOfTime(f"{name} took longer than `timeout`.")
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if is_too_much():
            return Outcome(was_stopped=True)
        complaint = None
        if process.returncode:
            messages.seek(0)
            said = messages.read(200).decode(errors="replace").replace(str(copy), "the file").strip()
            complaint = f"{name} cannot read the file: {said or f'status {process.returncode}'}"
            if not (unpacks and any(_files(folder))):
                raise Unreadable(complaint, "failed" if process.returncode < 0 else "unsupported")
        if unpacks:
            with tarfile.open(fileobj=output, mode="w") as archive:
                for path in sorted(_files(folder)):
                    archive.add(path, path.relative_to(folder))
    return Outcome(complaint=complaint)


def _files(folder: Path) -> Iterator[Path]:
    """Not links, through which an archive could name any file on this machine."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return (path for path in paths if not path.is_symlink() and path.is_file())
