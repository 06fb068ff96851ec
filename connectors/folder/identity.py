"""Tells a local file from every other one, whatever it is called."""

import ctypes
import os
import struct

# From <linux/stat.h> and <fcntl.h>, and the same on every processor. Python has no `statx` of its own before 3.15.
AT_FDCWD, AT_SYMLINK_NOFOLLOW, STATX_BTIME = -100, 0x100, 0x800
STATX = struct.Struct("I76xqI164x")  # stx_mask, and the seconds and nanoseconds of stx_btime.

_statx = getattr(ctypes.CDLL(None), "statx", None)


def identity_of(path: bytes, info: os.stat_result) -> str:
    """Return the inode and, where the system has one, the time of creation, since a disk soon reuses an inode."""
    answer = ctypes.create_string_buffer(STATX.size)
    if _statx:
        _statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, answer)  # After a failure, the mask is still empty.
    mask, seconds, nanoseconds = STATX.unpack(answer.raw)
    return f"{info.st_ino}:{seconds}.{nanoseconds}" if mask & STATX_BTIME else str(info.st_ino)
