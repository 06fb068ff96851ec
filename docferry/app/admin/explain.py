"""Says why a file is or is not found."""

import os
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from connectors.folder import FolderSettings
from docferry.app.access import UserAccess, out_of_date
from docferry.app.admin.embedding_status import describe_embedding
from docferry.app.locate import candidates, documents_at, is_link, near_names
from docferry.app.search import SearchService
from docferry.config import Config, SourceConfig
from pipelines.index import Catalog, SourceIndex
from pipelines.index.schema.document import IndexedDocument
from pipelines.index.schema.readers import NOBODY
from pipelines.index.store import locate
from sync.model.codec import decode_item
from sync.store.history import history
from sync.store.takedowns import takedowns_of


class Explanation(BaseModel):
    """`docferry explain --json` prints these fields."""

    source: str
    path: str
    indexed: bool
    findable: bool = False
    """Whether the person asked about, or else an operator, finds it by its name at least."""
    why: str
    rule: str | None = None
    status: str | None = None
    reason: str | None = None
    retry_at: datetime | None = None
    embedding: str | None = None
    """Whether it is found by its meaning, if `semantic` is set."""
    held_at: datetime | None = None
    readers: list[str] = []
    denied: list[str] = []
    url: str | None = None
    query: str | None = None
    """How the query that was asked about treats it."""
    similar: list[str] = []
    """If it is not in the index, the paths of the files with the most similar names."""


class Explainer:
    def __init__(self, config: Config, catalog: Catalog, access: UserAccess, query: str | None = None) -> None:
        """`access` is that of the person asked about, or else the operator's."""
        self._config = config
        self._catalog = catalog
        self._access = access
        self._query = query
        self._search = SearchService(config, lambda: catalog)
        self._out_of_date = out_of_date(config, catalog)
        self._takedowns = takedowns_of(catalog.state, list(config.sources))

    def explain(self, target: str) -> list[Explanation]:
        """Explain each document that the target names or, if there is none, why each source has none."""
        found, missing = [], []
        for name, path in candidates(self._config, target):
            index = self._catalog.index(name)
            documents = documents_at(index, path) if index else []
            found += [self._present(name, index, document) for document in documents if index]
            if not documents:
                missing.append(self._absent(name, index, path))
        return found or missing

    def _present(self, name: str, index: SourceIndex, document: IndexedDocument) -> Explanation:
        if document.extraction.status == "skipped":
            why = document.extraction.reason or ""
            return Explanation(source=name, path=document.path, indexed=False, why=why, url=document.url)
        findable = self._search.can_find(self._access, name, item_id := decode_item(document.sync).id)
        return Explanation(
            source=name,
            path=document.path,
            indexed=True,
            findable=findable,
            why=self._why(name, document),
            status=document.extraction.status,
            reason=document.extraction.reason,
            retry_at=document.extraction.retry_at,
            embedding=describe_embedding(self._config, index, document),
            held_at=document.sync.held_at,
            readers=document.readers or [NOBODY],
            denied=document.denied or [],
            url=document.url,
            query=self._search.diagnose(self._access, name, item_id, self._query) if findable and self._query else None,
        )

    def _why(self, name: str, document: IndexedDocument) -> str:
        """Put the deciding fact into words. Whether the file is found is never decided here, but by a real search."""
        viewer, readers, denied = self._access.viewer, document.readers or [NOBODY], document.denied or []
        if entry := self._takedowns[name].with_id(document.sync.takedown):
            what = "It was hidden" if entry.path == document.path else f"It was hidden with {entry.path}"
            if not self._takedowns[name].covering(document.id, document.sync.ancestors):
                what = f"It has taken the place of {entry.path}, or has come from there, which was hidden"
            why = f": {entry.reason}" if entry.reason else "."
            return f"{what} by {entry.by} on {entry.at.astimezone():%Y-%m-%d}{why}"
        if document.type == "folder":
            return "It is a folder, and a search shows only files."
        if document.extraction.status == "excluded":
            return "It is a private key, and those are left out of every search."
        if document.sync.held_at:
            return "It has gone from the source, and its deletion is held. Only operators find it."
        if name in self._out_of_date:
            return "Its source has been failing for longer than `max_outage`. Only operators find it."
        if closed := decode_item(document.sync).closed:
            return f"{closed} Only operators find it."
        if readers == [NOBODY]:
            return "It has no known reader, so only operators find it."
        if viewer.principals is None:
            return "It is in the index."
        if self._access.is_suspended:
            return "This person is suspended."
        if shut_out := viewer.principals.intersection(denied):
            return f"This person is denied access, because the file's deny list has {', '.join(sorted(shut_out))}."
        if name in self._access.left_out or any(map(viewer.may_have, denied)):
            return f"Access depends on this person's groups, and the directory of {min(self._access.failures)} is down."
        if let_in := viewer.principals.intersection(readers):
            return f"This person may read it, because its readers include {', '.join(sorted(let_in))}."
        return f"This person is not among its readers. They match only {', '.join(sorted(viewer.principals))}."

    def _absent(self, name: str, index: SourceIndex | None, path: str) -> Explanation:
        source, rule = self._config.sources[name], None
        if source.is_custom:
            why = "No document with this title or URL has been pushed to this source."
        elif rule := _rule_against(source, path):
            why = f"It is left out by {rule}."
        elif not index:
            why = "This source has not been synced yet."
        else:
            why = _on_this_machine(source, path) or self._closed_folder(index, path) or self._as_of_last_job(name)
        return Explanation(
            source=name,
            path=path,
            indexed=False,
            why=why,
            rule=rule,
            similar=near_names(index, path) if index and not rule else [],
        )

    def _closed_folder(self, index: SourceIndex, path: str) -> str | None:
        for folder in () if is_link(path) else list(Path(path).parents)[:-1]:
            for document in locate.by_path(index, str(folder)):
                if document.type == "folder" and document.extraction.reason:
                    return f"Its folder {document.path} cannot be listed. {document.extraction.reason}"
        return None

    def _as_of_last_job(self, name: str) -> str:
        past = history(self._catalog.state, name)
        stopped = f" The last job stopped: {past.jobs[0].error}" if past.jobs and past.jobs[0].error else ""
        if not past.last_completed_at:
            return f"No job has completed on this source yet.{stopped}"
        when = f"{past.last_completed_at.astimezone():%Y-%m-%d %H:%M}"
        return f"The last completed job, at {when}, did not see this file in the source.{stopped}"


def _rule_against(source: SourceConfig, target: str) -> str | None:
    paths = source.settings.paths_of(target) if is_link(target) else [f"/{target.strip('/')}"]
    return next(filter(None, map(source.selection.rules().excluded_by, paths)), None)


def _on_this_machine(source: SourceConfig, path: str) -> str | None:
    """Say why a folder source would pass over the local file at this path, if it would."""
    if not isinstance(source.settings, FolderSettings):
        return None
    root = source.settings.path.resolve()
    if (file := Path(os.path.normpath(root / path.lstrip("/")))) != Path(os.path.realpath(file)):
        return "It is a symbolic link, or is inside a linked folder. docferry does not follow symbolic links."
    return "It is a pipe or a device." if os.path.exists(file) and not (file.is_file() or file.is_dir()) else None
