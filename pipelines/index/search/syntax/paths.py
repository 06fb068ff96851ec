"""Recognises a query that is a file's pasted path or link."""

import re
from dataclasses import dataclass
from typing import get_args
from urllib.parse import unquote, urlsplit

from pipelines.index.search.syntax.scripts import folded
from pipelines.index.search.syntax.terms import OperatorName

MAX_PATH_LENGTH = 4096
LINK = re.compile(r"(?:https?|file|smb)://[^/\[\]]*/", re.IGNORECASE)
# What comes before the folders: a share, a drive letter, a source as the command line prints it, or a root.
ROOT = re.compile(r"//[^/]+/[^/]+/|[A-Za-z]:/|(?P<source>[a-z0-9][a-z0-9_-]+):/|~?/")


@dataclass(frozen=True)
class PastedPath:
    names: list[str]
    """Its folders and the file's name, without a server, a share or a drive letter."""
    root_names: list[str]
    """The server and the share, one of which may be a folder in the source."""
    is_absolute: bool
    source: str | None = None
    link: str | None = None

    def common_ending(self, path: str) -> int:
        """Return how many names at the end of this path and of an indexed one are the same."""
        ours, theirs = [*self.root_names, *self.names], path.split("/")[1:]
        pairs = zip(reversed(ours), reversed(theirs), strict=False)
        return next((n for n, (a, b) in enumerate(pairs) if folded(a) != folded(b)), min(len(ours), len(theirs)))


def parse_path(typed: str) -> PastedPath | None:
    text = typed.encode(errors="replace").decode().strip().rstrip(".,").strip("\"'<>“”")
    if len(text) > MAX_PATH_LENGTH or "\n" in text:
        return None
    link = text if LINK.match(text) else None
    # A shell escapes the spaces in a path that is dragged onto it.
    path = (
        unquote(urlsplit(f"/{text.split('/', 3)[3].lstrip('/')}").path)
        if link
        else text.replace("\\ ", " ").replace("\\", "/")
    )
    root = ROOT.match(path)
    names = [name for name in path[root.end() if root else 0 :].split("/") if name not in ("", ".")]
    is_operator = root and root["source"] in get_args(OperatorName)
    if "/" not in path or is_operator or not (names or link):
        return None
    root_names = root[0].split("/")[2:4] if root and root[0].startswith("//") else []
    return PastedPath(names, root_names, root is not None, root["source"] if root else None, link)
