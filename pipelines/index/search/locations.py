"""Where a hit is, as far as the person who searches may know."""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import unquote

from pipelines.index.schema.clauses import FOLDERS
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.search.scope import Scope

HIDDEN_FOLDER = "…"
MAX_FOLDERS = 2000
MAX_NAME_LENGTH = 255
LOCATION_FIELDS = [Field.SOURCE, Field.PATH, Field.URL, Field.ANCESTORS]

Folders = Set[tuple[str, str]]
"""The source and path of some folders."""


@dataclass(frozen=True)
class HitLocation:
    source: str
    path: str
    url: str | None


def readable_folders(scope: Scope, files: Iterable[IndexedDocument]) -> Folders | None:
    """Return the folders above these files that the viewer may open, or None if they may open all."""
    if scope.viewer.is_operator:
        return None
    if not (refs := list({ref for file in files for ref in file.sync.ancestors})):
        return set()
    found = scope.search({"terms": {Field.REF: refs}}, FOLDERS, source=[Field.SOURCE, Field.PATH], size=MAX_FOLDERS)
    folders = (IndexedDocument.from_json(hit["_source"]) for hit in found["hits"]["hits"])
    return {(folder.source, folder.path) for folder in folders}


def masked_location(file: IndexedDocument, readable: Folders | None) -> HitLocation:
    """Put `HIDDEN_FOLDER` in place of each run of folders that are not readable.

    The link is kept only if it is an http or https address, and does not spell out the name of such a folder.
    """
    source, path, url = file.source or "", file.path or "", file.url or ""
    *folders, name = path.split("/")[1:] or [""]
    hidden = {
        depth: folder
        for depth, folder in enumerate(folders)
        if readable is not None and (source, "/".join(["", *folders[: depth + 1]])) not in readable
    }
    shown = (HIDDEN_FOLDER if depth in hidden else folder for depth, folder in enumerate(folders))
    steps = [step for key, run in groupby(shown) for step in ([key] if key == HIDDEN_FOLDER else run)]
    is_safe_link = re.match(r"https?://", url, re.IGNORECASE) and not _spells_out(url, hidden.values())
    return HitLocation(source, "/".join(["", *steps, name]), url if is_safe_link else None)


def _spells_out(address: str, folders: Iterable[str]) -> bool:
    text = unquote(address).casefold()
    return any(re.search(rf"[/=]{re.escape(folder.casefold())}(?:[/?&#]|$)", text) for folder in folders)


def masked_id(file: IndexedDocument, location: HitLocation) -> str:
    """Return a file's id, or nothing if its location hides a folder and the id is a path, as in a folder source."""
    return "" if location.path != file.path and "/" in file.id else file.id
