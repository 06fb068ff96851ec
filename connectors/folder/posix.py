"""Reads the permissions of one file or folder from its mode and its POSIX ACL."""

import errno
import os
import stat
import struct
from dataclasses import dataclass
from pathlib import Path

import psutil

from connectors.principals import GID, UID, Kind

READ, ENTER = 4, 1
POSIX_ACL = "system.posix_acl_access"
FOREIGN_ACLS = {"system.nfs4_acl", "system.nfs4_acl_xdr", "security.NTACL"}
# The modes on these come from mount options, and say nothing of what the server or the disk allows.
SYNTHETIC_MODE_FILE_SYSTEMS = {"cifs", "smb3", "smbfs", "ntfs", "ntfs3", "fuseblk", "vfat", "exfat"}
ACL_USER_OBJ, ACL_USER, ACL_GROUP_OBJ, ACL_GROUP, ACL_MASK, ACL_OTHER = 0x01, 0x02, 0x04, 0x08, 0x10, 0x20


@dataclass(frozen=True)
class PosixAcl:
    """Who has one right, such as reading, on one file or folder.

    An entry for the user decides alone. Without one, the entries for their groups decide, and without those, `others`.
    """

    users: frozenset[tuple[str, bool]]
    groups: frozenset[tuple[str, bool]]
    others: bool

    @property
    def granted(self) -> frozenset[str]:
        """The users and groups that it names and allows."""
        return frozenset(principal for principal, is_allowed in self.users | self.groups if is_allowed)

    def allows(self, principals: frozenset[str]) -> bool:
        """Whether someone who holds these principals has the right."""
        for entries in (self.users, self.groups):
            if verdicts := [is_allowed for principal, is_allowed in entries if principal in principals]:
                return any(verdicts)
        return self.others


class AclReader:
    """Reads ACLs, and remembers which file systems have real modes."""

    def __init__(self) -> None:
        self._has_real_modes: dict[int, bool] = {}

    def of(self, path: bytes, info: os.stat_result, need: int) -> PosixAcl | None:
        """Return who may `READ` or `ENTER` a path, or None if that depends on rules which we cannot evaluate."""
        if info.st_dev not in self._has_real_modes:
            self._has_real_modes[info.st_dev] = _file_system(Path(os.fsdecode(path))) not in SYNTHETIC_MODE_FILE_SYSTEMS
        if not self._has_real_modes[info.st_dev] or (entries := _entries(path, info.st_mode)) is None:
            return None
        grants = {tag: bool(rights & need) for tag, rights, _ in entries}
        mask = grants.get(ACL_MASK, True)

        def named(wanted_tag: int, kind: Kind) -> dict[str, bool]:
            return {kind.of(id_): mask and bool(rights & need) for tag, rights, id_ in entries if tag == wanted_tag}

        users = named(ACL_USER, UID) | {UID.of(info.st_uid): grants[ACL_USER_OBJ]}
        groups, owning = named(ACL_GROUP, GID), GID.of(info.st_gid)
        groups[owning] = groups.get(owning, False) or (mask and grants[ACL_GROUP_OBJ])
        return PosixAcl(frozenset(users.items()), frozenset(groups.items()), grants[ACL_OTHER])


def _entries(path: bytes, mode: int) -> list[tuple[int, int, int]] | None:
    """Return an ACL's entries as (tag, rights, id), or None if it cannot be read or is not a POSIX one."""
    if not hasattr(os, "listxattr"):  # This is macOS, whose ACLs we cannot read.
        return None
    try:
        names = os.listxattr(path, follow_symlinks=False)
        if FOREIGN_ACLS.intersection(names):
            return None
        # With an ACL the group bits are its mask, and Linux goes by the mode alone when that is empty.
        if POSIX_ACL in names and mode & stat.S_IRWXG:
            return list(struct.iter_unpack("<HHI", os.getxattr(path, POSIX_ACL, follow_symlinks=False)[4:]))
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            return None
    return [(ACL_USER_OBJ, mode >> 6, 0), (ACL_GROUP_OBJ, mode >> 3, 0), (ACL_OTHER, mode, 0)]


def _file_system(path: Path) -> str:
    """Return the type of the file system that holds a path."""
    mounts = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((mounts[str(folder)] for folder in (path, *path.parents) if str(folder) in mounts), "")
