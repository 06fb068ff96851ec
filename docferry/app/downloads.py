"""Fetches the original of a file that has no web address, if it is still as the index describes it."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import IO

from connectors import Connector, CursorExpired, FileRefused, Item, Lookup
from docferry.app.documents import DocumentView
from docferry.config import Config
from pipelines.depth import MAX_DEPTH
from pipelines.index.search.locations import is_web_address
from sync.model.document import Document, same_bytes
from sync.model.placement import EffectiveAcl, Placer

MAX_SIZE = 1_000_000_000
TOO_LARGE = f"The file is larger than {MAX_SIZE // 10**9} GB, so it cannot be downloaded here."


class DownloadRefused(Exception):
    """The file is not offered for download. The message says why, to someone who may read it."""


class FileChanged(Exception):
    """The file or its readers have changed since they were listed."""


class NoRoom(Exception):
    """The temporary folder is too full for a copy of the file."""


class Downloads:
    def __init__(self, config: Config, connectors: Mapping[str, Connector]) -> None:
        self._config = config
        self._connectors = connectors

    def refusal(self, view: DocumentView) -> str | None:
        """Say why this file is not offered, if it is not."""
        item, name = view.listed.item, view.hit.file.source
        source = self._config.sources[name]
        can_confirm_readers = isinstance(self._connectors[name], Lookup) or source.selection.readers is not None
        if not self._config.serve.downloads:
            return "Downloads are switched off."
        # A link is withheld if it names a closed folder, and the person then has no other way to the file.
        if is_web_address(view.hit.file.url) or source.is_custom or not can_confirm_readers:
            return "This source's files cannot be downloaded here."
        if item.barrier or not item.may_copy or view.hit.file.extraction.status == "restricted":
            return "This file is restricted, so it cannot be downloaded."
        return TOO_LARGE if (item.size_to_fetch or 0) > MAX_SIZE else None

    def fetch(self, view: DocumentView) -> IO[bytes]:
        """Return a temporary copy of the file. It is checked whole, so that no byte is sent before a refusal."""
        if refusal := self.refusal(view):
            raise DownloadRefused(refusal)
        if (view.listed.item.size or 0) > shutil.disk_usage(tempfile.gettempdir()).free // 2:  # Jobs need room too.
            raise NoRoom
        name = view.hit.file.source
        with ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.TemporaryFile())
            try:
                self._confirm_listing(name, view.listed)
                _copy(self._connectors[name], view.listed, copy)
                self._confirm_listing(name, view.listed)
            except (FileRefused, CursorExpired) as error:
                raise FileChanged from error
            on_failure.pop_all()
        copy.seek(0)
        return copy

    def _confirm_listing(self, name: str, listed: Document) -> None:
        if not isinstance(connector := self._connectors[name], Lookup):
            return
        if not (item := connector.lookup(listed.item.ref)) or not same_bytes(listed.item, item):
            raise FileChanged
        now = _audience(connector, item, Placer(fixed_readers=self._config.sources[name].selection.readers))
        if not item.may_copy or (now.readers, now.denied) != (listed.audience.readers, listed.audience.denied):
            raise FileChanged


def _copy(connector: Connector, listed: Document, copy: IO[bytes]) -> None:
    digest = hashlib.sha256()
    with closing(connector.read(listed.item.locator)) as chunks:
        for chunk in chunks:
            digest.update(chunk)
            copy.write(chunk)
            if copy.tell() > MAX_SIZE:
                raise DownloadRefused(TOO_LARGE)
    # An export's bytes differ each time, and a pending file's digest is that of its earlier bytes.
    indexed = listed.result.content.digest if listed.result and not (listed.pending or listed.item.exported) else None
    if not (indexed == digest.hexdigest() if indexed else listed.item.size_to_fetch in (None, copy.tell())):
        raise FileChanged


def _audience(connector: Lookup, item: Item, placer: Placer) -> EffectiveAcl:
    """Work out who may read an item just now, from it and the folders whose readers it inherits."""
    chain = [item]
    while len(chain) < MAX_DEPTH and (last := chain[-1]).access and last.access.inherits and last.parent:
        if not (parent := connector.lookup(last.parent)):
            break
        chain.append(parent)
    ref, place = None, None
    for one in reversed(chain):
        ref, place = one.ref, placer.place(one, ref, place)
    return place.audience if place else EffectiveAcl()
