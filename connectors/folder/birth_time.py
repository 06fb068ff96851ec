"""Reads when a local file was created. With its inode, which a disk soon reuses, that tells it from every other."""

import ctypes
import struct

# From <linux/stat.h> and <fcntl.h>, and the same on every processor. Python has no `statx` of its own before 3.15.
AT_FDCWD, AT_SYMLINK_NOFOLLOW, STATX_BTIME = -100, 0x100, 0x800
STATX = struct.Struct("I76xqI164x")  # stx_mask, and the seconds and nanoseconds of stx_btime.

_statx = getattr(ctypes.CDLL(None), "statx", None)


def birth_time_of(path: bytes) -> str:
    """Return an empty text where the system has none."""
    answer = ctypes.create_string_buffer(STATX.size)
    if _statx:
        _statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, answer)  # After a failure, the mask is still empty.
    mask, seconds, nanoseconds = STATX.unpack(answer.raw)
    return f"{seconds}.{nanoseconds}" if mask & STATX_BTIME else ""
