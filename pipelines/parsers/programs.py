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

POLL_INTERVAL = 0.05


class Outcome(NamedTuple):
    """How a converter's run ended, if it gave any output."""

    hit_limit: bool = False
    """Whether it was stopped for writing more than `max_bytes`."""
    error_message: str | None = None
    """Why it unpacked only a part of the file."""


def run(
    file: IO[bytes], output: IO[bytes], command: Sequence[str], *, unpacks: bool, max_bytes: int, seconds: float
) -> Outcome:
    """Run a converter, and fill `output` with what it prints, or with a tar of what it unpacks."""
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

        def is_over_limit() -> bool:
            printed = sum(os.fstat(stream.fileno()).st_size for stream in (output, messages))
            return printed + sum(path.lstat().st_size for path in _files(folder)) > max_bytes

        try:
            while process.poll() is None and not is_over_limit():
                if time.monotonic() > deadline:
                    raise OutOfTime(f"{name} took longer than `timeout`.")
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_INTERVAL)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if is_over_limit():
            return Outcome(hit_limit=True)
        error_message = None
        if process.returncode:
            messages.seek(0)
            stderr = messages.read(200).decode(errors="replace").replace(str(copy), "the file").strip()
            error_message = f"{name} cannot read the file: {stderr or f'status {process.returncode}'}"
            if not (unpacks and any(_files(folder))):
                raise Unreadable(error_message, "failed" if process.returncode < 0 else "unsupported")
        if unpacks:
            with tarfile.open(fileobj=output, mode="w") as archive:
                for path in sorted(_files(folder)):
                    archive.add(path, path.relative_to(folder))
    return Outcome(error_message=error_message)


def _files(folder: Path) -> Iterator[Path]:
    """The regular files below a folder. Links are skipped, since an archive could point one at any local file."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return (path for path in paths if not path.is_symlink() and path.is_file())
