"""Writes POSIX ACLs as setfacl would."""

import os
import struct

import pytest

NO_ID = 0xFFFFFFFF

needs_acls = pytest.mark.skipif(not hasattr(os, "setxattr"), reason="docferry reads permissions on Linux only")


def set_acl(path, *, owner=7, users=None, group=0, groups=None, mask=7, other=0):
    entries = [
        (0x01, owner, NO_ID),
        *((0x02, rights, uid) for uid, rights in sorted((users or {}).items())),
        (0x04, group, NO_ID),
        *((0x08, rights, gid) for gid, rights in sorted((groups or {}).items())),
        (0x10, mask, NO_ID),
        (0x20, other, NO_ID),
    ]
    packed = b"".join(struct.pack("<HHI", *entry) for entry in entries)
    os.setxattr(path, "system.posix_acl_access", struct.pack("<I", 2) + packed)
