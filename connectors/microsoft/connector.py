"""The connector for SharePoint and OneDrive."""

import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from datetime import timedelta

from connectors import Checkpoint, Context, Event, Expired, Gone, Item, Lost, Person, SourceError
from connectors.microsoft import content, people
from connectors.microsoft.client import Client, Refused
from connectors.microsoft.cursor import Cursor
from connectors.microsoft.library import Library
from connectors.microsoft.locator import Locator
from connectors.microsoft.settings import MicrosoftSettings
from connectors.microsoft.survey import Survey
from connectors.naming import some_of
from connectors.toolkit.checks import try_reading

SEES_ALL_PERMISSIONS = {"Sites.FullControl.All", "Sites.Selected"}
MAX_LISTINGS = 3


class MicrosoftConnector:
    """A path is a site, any subsites, a library and then the library's own folders."""

    Settings = MicrosoftSettings
    usual_interval = timedelta(minutes=15)  # Even a job that finds no change spends of the app's daily quota.
    max_concurrency = 8  # Requests that are throttled count against that too.

    def __init__(self, settings: MicrosoftSettings, context: Context) -> None:
        self._settings = settings
        self._context = context
        self._needs_access = context.needs_access
        self._client = Client(settings)
        self._latest_survey: Survey | None = None
        self._surveying = threading.Lock()
        self.scope = settings.model_dump_json(include={"tenant_id", "sites", "onedrives", "endpoint"})

    def check(self) -> Iterator[str]:
        self._client.tokens.for_host(self._client.graph_host)
        yield f"Signs in to {self._settings.tenant_id} as the app {self._settings.client_id}"
        survey = self._new_survey()
        yield f"Libraries: {some_of(f'{one.site.name}/{one.name}' for one in survey.libraries.values())}"
        for problem in survey.problems():
            if isinstance(problem, Lost):
                raise SourceError(problem.message)
            yield problem
        items = (item for library in list(survey.libraries.values()) for item in self._list(library))
        if file := next((one for one in items if isinstance(one, Item) and one.size and not one.barrier), None):
            yield try_reading(self, file)
        if self._needs_access:
            someone = next(self._client.values("/users?$top=1&$select=userPrincipalName"), None)
            self.person(someone["userPrincipalName"] if someone else "nobody@example.invalid")
            yield "Looks up people and their groups"

    def scan(self, folder: str | None = None) -> Iterator[Event]:
        if folder is not None:
            yield from self._scan_folder(Locator.parse(folder))
            return
        survey, positions = self._new_survey(), {}
        yield from list(survey.folders.values())
        for library in list(survey.libraries.values()):
            if position := (yield from self._list(library)):
                positions[library.id] = position
        yield from _finish(survey, positions)

    def changes(self, cursor: str) -> Iterator[Event]:
        before = Cursor.model_validate_json(cursor)
        survey, positions = self._new_survey(before.folders), {}
        yield from (Gone(ref) for ref in before.folders if ref not in survey.folders)
        yield from list(survey.folders.values())
        for library in list(survey.libraries.values()):
            try:
                positions[library.id] = yield from self._follow(library, before.positions.get(library.id))
            except Refused as refusal:
                yield survey.close(library, refusal)
        yield from _finish(survey, positions)

    def lookup(self, ref: str, log: str | None = None) -> Item | None:
        drive, _, item_id = ref.partition("/")
        if ref in self._survey.folders or not (library := self._survey.libraries.get(drive)):
            return self._survey.folders.get(ref)
        try:
            return library.lookup(item_id)
        except Refused as refusal:
            if refusal.status not in (403, 404, 410):
                raise
            return None

    def recheck(self, item: Item) -> Item | None:
        if not (library := self._survey.libraries.get(item.log)):
            return None
        with suppress(Refused):  # Only an item whose readers are unknown is looked up, and they then stay so.
            now = library.with_fresh_groups(item) if item.memo else self.lookup(item.ref)
            return None if now == item else now
        return None

    def read(self, locator: str) -> Generator[bytes, None, None]:
        return content.read(self._client, Locator.parse(locator))

    def person(self, email: str) -> Person | None:
        try:
            return people.person(self._client, self._settings.tenant_id, email)
        except Refused as refusal:
            if refusal.status != 403:
                raise
            if self._needs_access:
                raise SourceError(
                    "The app may not look people up. Grant it User.Read.All and GroupMember.Read.All."
                ) from refusal
            return Person()

    def close(self) -> None:
        self._client.close()

    @property
    def _survey(self) -> Survey:
        """The one that this job's listing began with."""
        with self._surveying:
            return self._latest_survey or self._new_survey()

    def _new_survey(self, earlier: Iterable[str] = ()) -> Survey:
        roles = self._client.tokens.roles(self._client.graph_host)
        if self._needs_access and roles is not None and roles.isdisjoint(SEES_ALL_PERMISSIONS):
            raise SourceError(
                "Without Graph's Sites.FullControl.All, the app is shown only a part of each file's permissions. "
                "Grant it that, with an administrator's consent, or set `readers` for this source."
            )
        self._latest_survey = Survey(self._client, self._settings, self._context, earlier)
        return self._latest_survey

    def _follow(self, library: Library, position: str | None) -> Generator[Event, None, str]:
        """Yield one library's changes, or have it scanned if it is new or its feed has expired."""
        try:
            if position:
                return (yield from library.changes(position))
        except Refused as refusal:
            if refusal.status != 410:
                raise
        position = library.latest_position()
        yield Expired(self._survey.folders[library.id])
        return position

    def _list(self, library: Library) -> Generator[Event, None, str | None]:
        """Yield all of a library, and return its feed's position unless it turns out to be closed."""
        for listings_left in reversed(range(MAX_LISTINGS)):
            try:
                return (yield from library.changes())
            except Refused as refusal:
                if refusal.status != 410 or not listings_left:
                    yield self._survey.close(library, refusal)
                    break
                yield Expired(self._survey.folders[library.id])
        return None

    def _scan_site(self, ref: str) -> Iterator[Event]:
        for top in list(self._survey.below(ref)):
            yield top
            if library := self._survey.libraries.get(top.id):
                yield from self._list(library)

    def _scan_folder(self, folder: Locator) -> Iterator[Event]:
        if folder.site:
            yield from self._scan_site(folder.site)
        elif library := self._survey.libraries.get(folder.drive):
            try:
                yield from library.below(folder) if folder.item else self._list(library)
            except Refused as refusal:
                yield self._survey.close(library, refusal)


def _finish(survey: Survey, positions: dict[str, str]) -> Iterator[Event]:
    survey.raise_if_all_fail()
    yield from survey.problems()
    yield Checkpoint(Cursor(positions=positions, folders=list(survey.folders)).model_dump_json())
