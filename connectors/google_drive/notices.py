"""Warnings about users and readers that a source leaves out."""

from collections.abc import Iterable, Iterator

from connectors import Context, Notice
from connectors.google_drive.access.organization import has_no_organization
from connectors.google_drive.coverage import Coverage
from connectors.google_drive.settings import DriveSettings
from connectors.naming import some_of


def about_coverage(coverage: Coverage) -> Iterator[Notice]:
    """Warn of the users who are skipped because they have no Drive."""
    if coverage.without_drive:
        yield Notice(
            f"Skips {some_of(coverage.without_drive)}, for whom Drive or its API is turned off. "
            "Nobody finds the files that only they reach. Turn it on in the Admin console, or list them in `skip_users`"
        )


def about_domains(dropped: Iterable[str], coverage: Coverage, settings: DriveSettings) -> Iterator[Notice]:
    """Warn of the domains whose grants were `dropped`, in drives that are or may be closed to outsiders."""
    if "*" in settings.outside_domains:
        return
    closed = [drive for log, drive in coverage.drives.items() if drive.domains is not None and log in coverage.logs]
    if undecided := {domain for domain in dropped if not has_no_organization(domain)} - set(settings.outside_domains):
        yield Notice(
            "In shared drives that are or may be closed to outsiders, grants to these domains reach nobody: "
            f"{some_of(undecided)}. List those that are yours in `domains`, and the others in `outside_domains`"
        )
    # A grant to a group or to anyone does not name the domains of those whom it no longer reaches.
    elif closed and not (settings.admin or settings.domains or settings.outside_domains):
        domains = {domain for drive in closed for domain in drive.domains or ()}
        yield Notice(
            f"Shared drives that are closed to outsiders: {some_of(drive.name for drive in closed)}. "
            f"Domains whose people find their files: {some_of(domains)}. List all of yours in `domains`"
        )


def about_audiences(audiences: dict[str, str], context: Context) -> Iterator[Notice]:
    """Warn of the target audiences that `identities` gives to nobody. `audiences` has their names, by reader."""
    mapped = context.given_to_groups.union(*context.people.values())
    if unmapped := [f"{name} ({reader})" for reader, name in audiences.items() if reader.lower() not in mapped]:
        yield Notice(
            f"Grants to these target audiences reach nobody, since Google does not tell their members: "
            f"{some_of(unmapped)}. Give each to its groups or people in `identities`"
        )
