"""`docferry access`: lists all that one person finds, or the folders whose files are widely open."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypeVar

import structlog

from docferry.app.access import UserAccess
from docferry.app.admin.exposure import Exposure, exposures
from docferry.app.admin.own_domains import assumed_domains, stated_domains
from docferry.app.directories import COMPANY
from docferry.app.search import SearchService
from docferry.app.users import User
from docferry.cli.access_warnings import warn_about
from docferry.cli.csv_output import print_csv
from docferry.cli.terminal import counted, print_error, safe
from docferry.config import Config, load_config
from docferry.errors import UsageError
from docferry.wiring import open_catalog
from pipelines.index.schema.readers import OPERATOR

log = structlog.get_logger()

Row = TypeVar("Row", bound=Sequence[object])


class FoundFile(NamedTuple):
    """A file that a person finds."""

    source: str
    path: str
    through: str
    """Those of the person's principals that are among its readers."""
    id: str
    url: str


def run(config_file: Path, email: str | None, *, exposed: bool, domains: list[str], as_csv: bool) -> bool:
    if exposed == (email is not None):
        raise UsageError("Give either a person's email address or --exposed.")
    if domains and not exposed:
        raise UsageError("--domain goes only with --exposed.")
    user, stated, config = User.parse(email), stated_domains(domains), load_config(config_file)
    catalog = open_catalog(config)
    if unsynced := [name for name in config.sources if not catalog.index(name)]:
        log.warning(f"Not synced yet: {', '.join(unsynced)}. Run `docferry sync`.")
    service = SearchService(config, lambda: catalog)
    if not exposed:
        return _list_found(service, user, as_csv)
    rows = exposures(service.list_files(UserAccess(OPERATOR)), stated or _assume_domains(config))
    if _print(rows, Exposure._fields, _exposure_line, as_csv) == 0:
        log.info("No indexed file is open to anyone, to a whole domain or to an outside address.")
    return True


def _list_found(service: SearchService, user: User, as_csv: bool) -> bool:
    access = service.resolver.resolve(user)
    warn_about(user, access)
    principals = access.viewer.principals or frozenset()
    rows = (
        FoundFile(file.source, file.path, ", ".join(sorted(file.readers & principals)), file.id, file.url)
        for file in service.list_files(access)
    )
    if (count := _print(rows, FoundFile._fields, _found_line, as_csv)) is not None:
        log.info(f"{user.email} finds {counted(count, 'file')}.")
    if waiting_for := ", ".join("`directory`" if one == COMPANY else one for one in access.failures | access.left_out):
        print_error(f"This person may find more once these work again: {waiting_for}. Repeat the review then.")
    return not waiting_for


def _assume_domains(config: Config) -> set[str]:
    if assumed := assumed_domains(config):
        listed = ", ".join(f"{domain} (from {origin})" for domain, origin in assumed.items())
        log.info(f"Assuming that your own domains are: {listed}. To state them yourself, use --domain.")
    else:
        log.warning("Your own domains are unknown, so every address counts as outside. State them with --domain.")
    return set(assumed)


def _print(
    rows: Generator[Row, None, None], headers: Sequence[str], line: Callable[[Row], str], as_csv: bool
) -> int | None:
    """Print each row as it comes. Return how many lines of plain text that made, or None for CSV."""
    with closing(rows):  # It frees the cluster's cursor even if the reader stops early.
        if as_csv:
            print_csv(headers, rows)
            return None
        count = 0
        for row in rows:
            print(safe(line(row)).plain)
            count += 1
    print(end="", flush=True)  # So that the closing words on standard error come last.
    return count


def _found_line(file: FoundFile) -> str:
    return f"{file.source}:{file.path}  through {file.through}"


def _exposure_line(row: Exposure) -> str:
    reader = f"{row.reader} (outside)" if row.open_to == "outside" else row.reader
    example = row.example if row.files == 1 else f"{row.example} and {row.files - 1:,} more"
    return f"{row.source}:{row.folder}  {counted(row.files, 'file')} open to {reader}: {example}"
