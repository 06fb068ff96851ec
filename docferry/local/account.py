"""The user that local services run as."""

import os
import pwd
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docferry.errors import ServiceError


@dataclass(frozen=True)
class Account:
    """The user that local services run as: the current one, unless that is root.

    The search node refuses to run as root, and Tika parses files that anybody may have written.
    """

    user: pwd.struct_passwd | None
    """None stands for the current user."""

    @classmethod
    def for_services(cls) -> "Account":
        if os.geteuid() != 0:
            return cls(None)
        for name in ("docferry", "nobody"):
            with suppress(KeyError):
                return cls(pwd.getpwnam(name))
        raise ServiceError("Local services do not run as root. Add a user named docferry for them.")

    @property
    def process_options(self) -> dict[str, Any]:
        """The arguments that make `subprocess` run a program as this user."""
        return {"user": self.user.pw_uid, "group": self.user.pw_gid, "extra_groups": []} if self.user else {}

    def can_enter(self, folder: Path) -> bool:
        return subprocess.run(["/bin/sh", "-c", 'test -x "$0"', folder], **self.process_options).returncode == 0

    def take_ownership(self, folder: Path) -> None:
        """Make a folder and what it holds private to this account."""
        folder.chmod(0o700)
        if self.user and folder.stat().st_uid != self.user.pw_uid:
            # The folder itself comes last, so that its new owner cannot swap anything in it for a link meanwhile.
            for path in (*folder.rglob("*"), folder):
                os.chown(path, self.user.pw_uid, self.user.pw_gid, follow_symlinks=False)
