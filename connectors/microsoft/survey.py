"""The folders that every job begins with: the sites, and their libraries with today's readers."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from cachetools import LRUCache

from connectors import Access, Context, Item, Lost, Notice, SourceError
from connectors.microsoft.client import Client, Json, Refused
from connectors.microsoft.library import Job, Library
from connectors.microsoft.locator import Locator
from connectors.microsoft.readers import Readers
from connectors.microsoft.settings import MicrosoftSettings
from connectors.microsoft.sites import Site, SiteFinder, alias_of, barrier_of
from connectors.naming import name_in_path, some_of

MAX_REPORTED = 10_000


class Survey:
    """A change of a site's own permissions is in no feed, so each library's are read in every job."""

    def __init__(
        self, client: Client, settings: MicrosoftSettings, context: Context, earlier: Iterable[str] = ()
    ) -> None:
        self._settings = settings
        self._readers = Readers(client, settings) if context.needs_access else None
        job = Job(client, settings.tenant_id, self._readers, LRUCache(MAX_REPORTED))
        self._finder = SiteFinder(client, settings)
        self._sites = {site.ref: site for site in self._finder.find(earlier)}
        self.libraries: dict[str, Library] = {}
        """Those that are open to us, by their drives' ids."""
        self.folders: dict[str, Item] = {}
        """The sites and the libraries, by their refs."""
        drives = [
            (site, drive)
            for site in self._sites.values()
            for drive in site.drives
            if not (site.barrier or _is_skipped(context, site, drive))
        ]
        roots = client.get_each([f"/drives/{drive['id']}/root?$select=id" for _, drive in drives])
        for (site, drive), root in zip(drives, roots, strict=True):
            library = Library(job, site, drive, "" if isinstance(root, Refused) else root["id"])
            if isinstance(root, Refused):
                self.close(library, root)
            else:
                self.libraries[library.id] = library
        self._add_libraries(client)
        self._add_sites()

    def close(self, library: Library, refusal: Refused) -> Item:
        """Put a barrier on a library, so that its files stay, but for nobody."""
        self.libraries.pop(library.id, None)
        self.folders[library.id] = library.top(None, barrier_of(refusal))
        return self.folders[library.id]

    def below(self, site_ref: str) -> Iterator[Item]:
        """Yield the subsites and libraries of a site."""
        for item in [item for item in self.folders.values() if item.parent == site_ref]:
            yield item
            yield from self.below(item.id)

    def problems(self) -> Iterator[Lost | Notice]:
        yield from self._finder.problems
        if closed := [self._name_of(item) for item in self.folders.values() if item.barrier]:
            yield Notice(
                f"These sites or libraries are locked, failing or not granted to the app, so nobody finds their files: "
                f"{some_of(closed)}."
            )
        if self._readers and self._readers.has_unread_owners:
            yield Notice("The owners of some groups cannot be read, and find less. Grant the app GroupMember.Read.All.")
        if self._readers and self._readers.unread_sites:
            remedy = "Use `certificate_file` in place of `client_secret`"
            if self._settings.certificate_file:
                remedy = "Grant the app SharePoint's Sites.FullControl.All"
            yield Notice(
                f"The groups of these sites, such as Members, cannot be read, so people who have access only through "
                f"them find nothing there: {some_of(self._readers.unread_sites)}. {remedy}."
            )

    def raise_if_all_fail(self) -> None:
        barriers = (item.barrier for item in self.folders.values() if item.barrier)
        if not self.libraries and (failure := next((one for one in barriers if one.status == "failed"), None)):
            raise SourceError(f"No library can be read. {failure.reason} Run again later.")

    def _name_of(self, folder: Item) -> str:
        return f"{self._name_of(self.folders[folder.parent])}/{folder.name}" if folder.parent else folder.name

    def _add_libraries(self, client: Client) -> None:
        libraries = list(self.libraries.values())
        addresses = [f"{library.root.address}/permissions" for library in libraries]
        answers = client.get_each(addresses) if self._readers else [None] * len(libraries)
        for library, answer in zip(libraries, answers, strict=True):
            if isinstance(answer, Refused):
                self.close(library, answer)
            else:
                self.folders[library.id] = library.top(answer)

    def _add_sites(self) -> None:
        """Whoever reads one of a site's libraries may see the site's name. No library inherits from it."""
        readers: dict[str | None, set[str]] = {}
        for top in self.folders.values():
            readers.setdefault(top.parent, set()).update(top.access.grants if top.access else ())
        for site in self._sites.values():
            self.folders[site.ref] = _folder(site, Access(grants=frozenset(readers.get(site.ref, ()))))


def _is_skipped(context: Context, site: Site, drive: Json) -> bool:
    steps = [*((one.name, one.alias) for one in site.lineage), (drive["name"], alias_of(drive["webUrl"]))]
    paths = accumulate(f"/{name_in_path(name)}" for name, _ in steps)
    aliases = accumulate(f"/{alias or name_in_path(name)}" for name, alias in steps)
    return any(map(context.skips_folder, paths, aliases))


def _folder(site: Site, access: Access) -> Item:
    return Item(
        id=site.ref,
        name=name_in_path(site.name),
        alias=site.alias,
        is_folder=True,
        parent=site.parent.ref if site.parent else None,
        locator=str(Locator(site=site.ref)),
        url=site.url or None,
        barrier=site.barrier,
        access=access,
    )
