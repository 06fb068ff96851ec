"""Counts, by folder, the files that are open to anyone, to a whole domain or to outside addresses."""

from collections.abc import Generator, Iterable, Set
from typing import Literal, NamedTuple

from connectors.principals import ANYONE, BOTH, DOMAIN, GROUP, USER, domain_of, is_company_wide, name_of
from pipelines.index.search.listing import ListedFile
from sync.store.scratch import scratch

OpenTo = Literal["anyone", "domain", "outside"]

SCHEMA = """
    CREATE TABLE exposure (
        source TEXT, folder TEXT, open_to TEXT, reader TEXT, files INTEGER, example TEXT,
        PRIMARY KEY (source, folder, open_to, reader)
    ) WITHOUT ROWID
"""
COUNT = "INSERT INTO exposure VALUES (?, ?, ?, ?, 1, ?) ON CONFLICT DO UPDATE SET files = files + 1"


class Exposure(NamedTuple):
    """The files directly in one folder that are open to one reader."""

    source: str
    folder: str
    open_to: OpenTo
    reader: str
    files: int
    example: str
    """The name of the first of them."""


def exposures(files: Iterable[ListedFile], own_domains: Set[str]) -> Generator[Exposure, None, None]:
    """Yield them in order of source and folder, once all the files have been counted."""
    with scratch(SCHEMA) as db:
        for file in files:
            folder, _, name = file.path.rpartition("/")
            for reader in file.readers:
                if (open_to := _open_to(reader, own_domains)) and not _is_shut_out(reader, file.denied):
                    db.execute(COUNT, (file.source, folder or "/", open_to, reader, name))
        yield from map(Exposure._make, db.execute("SELECT * FROM exposure ORDER BY source, folder, open_to, reader"))


def _open_to(reader: str, own_domains: Set[str]) -> OpenTo | None:
    if reader == ANYONE:
        return "anyone"
    if BOTH.matches(reader):  # It is only as open as the narrower of the two.
        widths = [_open_to(one, own_domains) for one in name_of(reader).split("&", 1)]
        return widths[0] if all(widths) else None
    if is_company_wide(reader):
        return "domain"
    if DOMAIN.matches(reader):
        return "domain" if name_of(reader) in own_domains else "outside"
    if "@" in reader and (USER.matches(reader) or GROUP.matches(reader)):
        # `group:<address>/<domain>` stands for the group's members at that domain.
        return None if domain_of(reader).rpartition("/")[2] in own_domains else "outside"
    return None


def _is_shut_out(reader: str, denied: Set[str]) -> bool:
    """Whether the deny list surely covers everyone whom this reader stands for."""
    return reader in denied or ANYONE in denied
