"""The names that no source indexes unless an `exclude` pattern that starts with `!` brings one back."""

import fnmatch
import re

# All of this, the keys too, is part of a cursor's scope. Any change makes the next job on every source a full one.
DEFAULT_EXCLUDES = {
    "secrets": (
        *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".pgpass", ".htpasswd", ".git-credentials", ".npmrc"),
        *(".pypirc", ".ssh", ".gnupg", ".aws", ".kube", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.p12", "*.pfx"),
    ),
    "recycle bins": ("#recycle", "@Recycle", ".recycle", "$RECYCLE.BIN", ".Trash", ".Trash-*", ".Trashes"),
    "snapshots and history": (
        *(".snapshot", ".snapshots", "~snapshot", "#snapshot", "@Recently-Snapshot", ".zfs", ".dropbox.cache"),
        *(".git", ".hg", ".svn"),
    ),
    "system litter": (
        *("~$*", ".~lock.*#", "._*", ".DS_Store", ".AppleDouble", "__MACOSX", ".Spotlight-V100", ".fseventsd"),
        *(".TemporaryItems", "Thumbs.db", "desktop.ini", "System Volume Information", "@eaDir", ".@__thumb"),
        "lost+found",
    ),
}

_KINDS = {pattern: kind for kind, patterns in DEFAULT_EXCLUDES.items() for pattern in patterns}
# The patterns are joined into one expression for speed, since every name in every listing is tried.
_ANY = re.compile("|".join(map(fnmatch.translate, _KINDS)), re.IGNORECASE)
_SECRET = re.compile("|".join(map(fnmatch.translate, DEFAULT_EXCLUDES["secrets"])), re.IGNORECASE)


def is_secret(path: str) -> bool:
    """Whether a path within an archive is named like a secret, or lies in a folder that is."""
    return any(map(_SECRET.match, re.split(r"[/\\]", path)))


def default_exclude(name: str) -> str | None:
    """Describe the default pattern that excludes a file or folder of this name. None if there is none."""
    if not _ANY.match(name):
        return None
    pattern = next(pattern for pattern in _KINDS if re.match(fnmatch.translate(pattern), name, re.IGNORECASE))
    return f"the default pattern {pattern}, for {_KINDS[pattern]}"
