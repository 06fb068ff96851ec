"""Where a hit is, as far as the person who searches may know."""

import re
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, replace
from itertools import groupby
from urllib.parse import unquote

from pipelines.index.schema.clauses import FOLDERS
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.fields import Field
from pipelines.index.search.opaque_ids import opaque_id
from pipelines.index.search.scope import Scope

HIDDEN_FOLDER = "…"
MAX_FOLDERS = 2000
MAX_NAME_LENGTH = 255
LOCATION_FIELDS = [Field.COPY_OF, Field.SOURCE, Field.ID, Field.IDENTITY, Field.PATH, Field.URL, Field.ANCESTORS]

Folders = Set[tuple[str, str]]
"""The source and path of some folders."""


@dataclass(frozen=True)
class HitLocation:
    source: str
    path: str
    url: str | None
    id: str


def readable_folders(scope: Scope, files: Iterable[IndexedDocument]) -> Folders | None:
    """Return the folders above these files that the viewer may open, or None if they may open all."""
    if scope.viewer.is_operator:
        return None
    if not (refs := list({ref for file in files for ref in file.sync.ancestors})):
        return set()
    found = scope.search({"terms": {Field.REF: refs}}, FOLDERS, source=[Field.SOURCE, Field.PATH], size=MAX_FOLDERS)
    folders = (IndexedDocument.from_hit(hit) for hit in found["hits"]["hits"])
    return {(folder.source, folder.path) for folder in folders}


def locator(scope: Scope, files: Iterable[IndexedDocument]) -> Callable[[IndexedDocument], HitLocation]:
    """Return a function that gives the masked location of any of these files, with an opaque id if it needs one."""
    readable = readable_folders(scope, files)

    def locate(file: IndexedDocument) -> HitLocation:
        if (location := masked_location(file, readable)).path == file.path:
            return location
        index = scope.infos.get(file.source)  # An ingest processor may have changed `source`.
        return replace(location, id=opaque_id(index.id, file.id) if index else "")

    return locate


def true_location(file: IndexedDocument) -> HitLocation:
    return HitLocation(file.source, file.path, file.url, file.id)


def is_web_address(url: str | None) -> bool:
    return bool(re.match(r"https?://", url or "", re.IGNORECASE))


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
    is_safe_link = is_web_address(url) and not _spells_out(url, hidden.values())
    return HitLocation(source, "/".join(["", *steps, name]), url if is_safe_link else None, file.id)


def _spells_out(address: str, folders: Iterable[str]) -> bool:
    text = unquote(address).casefold()
    return any(re.search(rf"[/=]{re.escape(folder.casefold())}(?:[/?&#]|$)", text) for folder in folders)
