"""Measures the room for downloads in the temporary folder, and tells a full disk from a file that is too large."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from sync.errors import SyncError

MAX_DOWNLOAD_BYTES = 500_000_000
PROBE_SIZE = 1_000_000
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def download_budget() -> int:
    """Return the bytes that downloads may hold together. Extraction and the job's own tables need the rest."""
    with _stopping_the_job():
        return min(MAX_DOWNLOAD_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 2)


def require_room(size: int) -> None:
    """Fail as the download would, without first filling the disk for everything else."""
    if size > shutil.disk_usage(tempfile.gettempdir()).free:
        raise _disk_full()


def confirm_usable() -> None:
    """Raise unless a small file can be written there."""
    with _stopping_the_job(), tempfile.TemporaryFile() as probe:
        probe.write(bytes(PROBE_SIZE))


def explain_no_room(size: int | None) -> str:
    """Say why a file did not fit with nothing else in flight, or raise if the disk is simply full."""
    with _stopping_the_job():
        disk = shutil.disk_usage(tempfile.gettempdir())
        if disk.free < min(MAX_DOWNLOAD_BYTES, disk.total // 2) and (size or 0) <= disk.total:
            raise _disk_full()
    return (
        f"Reading the file takes more room than the temporary folder has ({disk.free // 1_000_000:,} MB). "
        "Set TMPDIR to a larger one."
    )


def _disk_full() -> OSError:
    return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@contextmanager
def _stopping_the_job() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SyncError(
            f"Cannot use the temporary folder ({error.strerror}). Make room there, or set TMPDIR."
        ) from error
