"""Finds the sites and their libraries. Each library has a feed of its own, so every job must look for new ones."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote, urlsplit

from connectors import Barrier, Lost, Notice, SourceError
from connectors.microsoft.client import Client, Json, Refused
from connectors.microsoft.settings import MicrosoftSettings

SITE_COLLECTION = re.compile(r"site:https://[^/]+(/(sites|teams|personal)/[^/]+)?")  # Any other site is a subsite.


@dataclass(eq=False)
class Site:
    ref: str
    name: str
    url: str
    graph_id: str | None = None
    parent: "Site | None" = None
    is_personal: bool = False
    drives: list[Json] = field(default_factory=list)
    barrier: Barrier | None = None

    @property
    def alias(self) -> str | None:
        return alias_of(self.url)

    @property
    def lineage(self) -> list["Site"]:
        return [*(self.parent.lineage if self.parent else []), self]


def alias_of(url: str) -> str | None:
    """Return a site's or a library's name in its address, which stays when its title changes."""
    return unquote(urlsplit(url).path.rpartition("/")[2]) or None


def barrier_of(refusal: Refused) -> Barrier:
    if refusal.status in (403, 404, 410, 423):
        cause = (
            "The app has not been granted it" if refusal.status == 403 else "It is locked, archived or being deleted"
        )
        return Barrier("restricted", f"{cause} ({refusal.summary}).")
    return Barrier("failed", f"Microsoft 365 keeps failing on it ({refusal.summary}).")


class SiteFinder:
    def __init__(self, client: Client, settings: MicrosoftSettings) -> None:
        self._client = client
        self._settings = settings
        self.problems: list[Lost | Notice] = []

    def find(self, earlier: Iterable[str]) -> list[Site]:
        """`earlier` has the refs that the last job found. The list of all sites can miss one of them."""
        found = {site.ref: site for site in (*self._listed(), *self._named())}
        missing = (ref.removeprefix("site:") for ref in earlier if ref not in found and SITE_COLLECTION.fullmatch(ref))
        is_from_the_list = self._settings.sites is None or self._settings.onedrives is True
        found |= {site.ref: site for site in filter(None, map(self._at, missing if is_from_the_list else ()))}
        level = list(found.values())
        while level:  # A subsite may have been listed by itself too, and is then put into its parent.
            subsites = list(self._subsites(level))
            level = [site for site in subsites if site.ref not in found]
            for site in subsites:
                found.setdefault(site.ref, site).parent = site.parent
        # A subsite whose parent is closed to us stays in it, or the rules that name the parent would miss it.
        for site in found.values():
            if not (site.parent or SITE_COLLECTION.fullmatch(site.ref)):
                site.parent = found.get(site.ref.rpartition("/")[0])
        sites = [site for site in found.values() if site.graph_id]
        for site, answer in zip(
            sites, self._client.get_each([f"/sites/{one.graph_id}/drives" for one in sites]), strict=True
        ):
            if isinstance(answer, Refused):
                site.barrier = barrier_of(answer)
            else:
                site.drives = list(self._client.values(answer))
        return [*found.values(), *self._named_onedrives()]

    def _listed(self) -> Iterator[Site]:
        wants_all, wants_onedrives = self._settings.sites is None, self._settings.onedrives is True
        try:
            for entry in self._client.values("/sites/getAllSites") if wants_all or wants_onedrives else ():
                # Loop and other apps keep their data in containers that are listed as sites, but cannot be read.
                is_container = "/contentstorage/" in (site := _site(entry)).url.lower()
                if not is_container and (wants_onedrives if site.is_personal else wants_all):
                    yield site
        except Refused as refusal:
            if refusal.status != 403:
                raise
            raise SourceError(
                "The app may not list the sites. Grant it Sites.FullControl.All or, with Sites.Selected, set `sites`."
            ) from refusal

    def _named(self) -> Iterator[Site]:
        for url in (str(one).rstrip("/") for one in self._settings.sites or ()):
            if site := self._at(url):
                yield site
            else:
                self.problems.append(Lost(f"There is no site at {url}. Correct it in `sites`, or take it out."))

    def _at(self, url: str) -> Site | None:
        parts = urlsplit(url)
        try:
            return _site(self._client.get(f"/sites/{parts.netloc}{':' + parts.path if parts.path else ''}"))
        except Refused as refusal:
            return (
                None if refusal.status in (400, 404) else replace(_site({"webUrl": url}), barrier=barrier_of(refusal))
            )

    def _subsites(self, sites: list[Site]) -> Iterator[Site]:
        parents = [site for site in sites if site.graph_id and not site.is_personal]
        for parent, answer in zip(
            parents, self._client.get_each([f"/sites/{one.graph_id}/sites" for one in parents]), strict=True
        ):
            if isinstance(answer, Refused):
                parent.barrier = barrier_of(answer)
            else:
                yield from (_site(entry, parent) for entry in self._client.values(answer))

    def _named_onedrives(self) -> Iterator[Site]:
        people = (
            [] if isinstance(self._settings.onedrives, bool) else sorted(set(map(str.lower, self._settings.onedrives)))
        )
        for email, answer in zip(
            people, self._client.get_each([f"/users/{quote(one)}/drive" for one in people]), strict=True
        ):
            if not isinstance(answer, Refused):
                yield Site(f"site:{email}", email, answer["webUrl"].rpartition("/")[0], drives=[answer])
            elif answer.status == 404:
                self.problems.append(Notice(f"{email} has no OneDrive, or that is not their sign-in name."))
            else:
                yield Site(f"site:{email}", email, "", barrier=barrier_of(answer))


def _site(entry: Json, parent: Site | None = None) -> Site:
    """Its ref is its address, since a site that is closed to us does not tell its id."""
    url = entry["webUrl"].rstrip("/")
    name = entry.get("displayName") or entry.get("name") or unquote(url.rpartition("/")[2])
    is_personal = bool(entry.get("isPersonalSite")) or urlsplit(url).path.lower().startswith("/personal/")
    return Site(f"site:{unquote(url).lower()}", name, url, entry.get("id"), parent, is_personal)
