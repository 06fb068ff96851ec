"""Keeps the C allocator from holding on to freed memory in every thread."""

import ctypes
import os
import sys

M_ARENA_MAX = -8  # From glibc's malloc.h.
MAX_ARENAS = 2


def limit_arenas() -> None:
    """Call before any thread starts.

    glibc gives threads up to eight arenas for each core, and each stays near its own peak. Python runs one thread at
    a time, so it gains nothing from them.
    """
    if sys.platform != "linux" or "MALLOC_ARENA_MAX" in os.environ:
        return
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_ARENA_MAX, MAX_ARENAS)
