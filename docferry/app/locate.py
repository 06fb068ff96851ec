"""Finds the files that an operator means by a path, a name or a link."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from connectors.folder import FolderSettings
from docferry.config import Config, SourceConfig
from docferry.errors import UsageError
from pipelines.depth import MAX_DEPTH, depth_of
from pipelines.index import Catalog, SourceIndex
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.search.opaque_ids import true_id
from pipelines.index.store import locate

MAX_TARGET_LENGTH = 900  # The cluster refuses a longer pattern.
MAX_NAMED = 5


def valid_target(typed: str) -> str:
    if not (0 < len(typed.strip()) <= MAX_TARGET_LENGTH or depth_of(typed) > MAX_DEPTH):
        raise UsageError(f"Name a file by its path, name or link, in at most {MAX_TARGET_LENGTH} characters.")
    try:
        urlsplit(typed)
    except ValueError:
        raise UsageError(f"{typed} is not a valid URL.") from None
    return typed.encode(errors="surrogateescape").decode(errors="backslashreplace")


def candidates(config: Config, target: str) -> Iterator[tuple[str, str]]:
    """Yield each source and path that a target may mean: SOURCE:PATH, a link, a local file, or any path."""
    name, colon, path = target.partition(":")
    if colon and name in config.sources:
        yield name, path
    elif is_link(target) and (linked := _parameter(target, "source")) in config.sources:
        yield linked, target
    else:
        local = Path(unquote(urlsplit(target).path) if name == "file" else target)
        inside = {name: path for name, source in config.sources.items() if (path := _below_root(source, local) or "")}
        yield from (inside or dict.fromkeys(config.sources, target)).items()


def documents_at(index: SourceIndex, path: str) -> list[IndexedDocument]:
    """`path` may also be an id, or a link to the original or to the file's view on the search page."""
    if depth_of(path) > MAX_DEPTH:  # The cluster would refuse so long a pattern.
        return []
    if not is_link(path):
        return locate.by_path(index, path) or _by_id(index, path)
    in_view = true_id(index.info.id, _parameter(path, "id")) if _parameter(path, "source") else ""
    return _by_id(index, in_view) or locate.by_link(index, path)


def _by_id(index: SourceIndex, item_id: str) -> list[IndexedDocument]:
    return [document for _, document, _ in index.get([item_id] if item_id else [], with_body=False)]


def matches(config: Config, catalog: Catalog, target: str) -> list[tuple[str, IndexedDocument]]:
    """Return each document that a target names, with its source."""
    indexes = ((name, path, catalog.index(name)) for name, path in candidates(config, target))
    return [(name, document) for name, path, index in indexes if index for document in documents_at(index, path)]


def only_match(config: Config, catalog: Catalog, target: str) -> tuple[str, IndexedDocument]:
    """Raises `UsageError`, with the files that may be meant, unless the target names exactly one."""
    if len(found := matches(config, catalog, target)) == 1:
        return found[0]
    if found:
        paths = [f"{name}:{document.path}" for name, document in found]
        names = "\n".join(
            f"  {path}" if paths.count(path) == 1 else f"  {name}:{document.id}   (the id of {document.path})"
            for path, (name, document) in zip(paths[:MAX_NAMED], found, strict=False)
        )
        raise UsageError(f"{target} names several files, such as these. Give the whole of one:\n{names}")
    near = (
        f"\n  {name}:{path}"
        for name, wanted in candidates(config, target)
        if (index := catalog.index(name))
        for path in near_names(index, wanted)
    )
    hint = "".join(near)
    raise UsageError(f"The index has no file or folder {target}.{' These have similar names:' * bool(hint)}{hint}")


def near_names(index: SourceIndex, path: str) -> list[str]:
    return [] if is_link(path) else locate.near(index, path.rstrip("/").rpartition("/")[2])


def is_link(target: str) -> bool:
    return target.startswith(("http://", "https://"))


def _parameter(link: str, name: str) -> str:
    return parse_qs(urlsplit(link).query).get(name, [""])[0]


def _below_root(source: SourceConfig, local: Path) -> str | None:
    """Return a local file's path within a folder source, if it lies in that source."""
    if not (isinstance(source.settings, FolderSettings) and (local.is_absolute() or os.path.lexists(local))):
        return None
    for root in (source.settings.path, source.settings.path.resolve()):
        if (whole := Path(os.path.abspath(local))).is_relative_to(os.path.abspath(root)):
            return "/" + bytes(whole.relative_to(os.path.abspath(root))).decode(errors="backslashreplace")
    return None
