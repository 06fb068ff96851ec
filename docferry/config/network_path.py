"""The `network_path` setting: where people find a source's top folder on their own computers."""

import re
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator

WINDOWS = re.compile(r"[A-Za-z]:(?:[\\/].*)?|[\\/]{2}[^\\/]+(?:[\\/].*)?")
ADDRESS = re.compile(r"[A-Za-z]+://.+")


def _checked(path: str) -> str:
    path = path.strip()
    if not path.isprintable() or not (
        WINDOWS.fullmatch(path) or ADDRESS.fullmatch(path) or path.startswith(("/", "~/"))
    ):
        raise ValueError(
            r"should be like \\server\share, S:\, smb://server/share or /Volumes/share. "
            "Write it with no quotes or in single ones, since YAML changes a backslash in double quotes"
        )
    return path


NetworkPath = Annotated[str, AfterValidator(_checked)]


def below(network_path: str, path: str) -> str:
    """Return a path in the source as it is written below the network path."""
    top = network_path.rstrip("\\/")
    if ADDRESS.fullmatch(network_path):
        return quote(top, safe="/:@%$;[]") + quote(path)
    return (top + path).replace("/", "\\") if WINDOWS.fullmatch(network_path) else top + path
