"""Opens a file below a folder without following symbolic links."""

import os
import stat
from contextlib import ExitStack
from pathlib import Path

from connectors import FileRefused
from connectors.errors import VANISHED


def open_inside(root: Path, path: bytes) -> int:
    """Open a regular file one name at a time, so that no link put there since the scan leads out of the root."""
    *folders, name = path.split(b"/")
    with ExitStack() as opened:
        folder_fd = os.open(root, os.O_DIRECTORY)
        opened.callback(os.close, folder_fd)
        for folder in folders:
            folder_fd = os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder_fd)
            opened.callback(os.close, folder_fd)
        fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder_fd)
    if not stat.S_ISREG(os.fstat(fd).st_mode):
        os.close(fd)
        raise FileRefused(VANISHED)
    return fd
