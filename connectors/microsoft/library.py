"""One document library or OneDrive, which Graph calls a drive: its feed, and the items in it."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from cachetools import LRUCache
from pydantic import TypeAdapter

from connectors import Access, Barrier, Gone, Interrupted, Item
from connectors.microsoft.client import Client, Json, Refused, values_of
from connectors.microsoft.grants import Grant, grants_in
from connectors.microsoft.locator import Locator
from connectors.microsoft.readers import Readers
from connectors.microsoft.sites import Site, alias_of
from connectors.naming import name_in_path

# With these, only an item that has permissions of its own has `shared`, and a change of them is in the feed.
SHARING = "hierarchicalsharing, deltashowremovedasdeleted, deltatraversepermissiongaps, deltashowsharingchanges"
INHERITED = Access(inherits=True)
MALWARE = Barrier("restricted", "Microsoft 365 has found malware in it.")
GRANTS = TypeAdapter(list[Grant])


@dataclass(frozen=True)
class Job:
    """What the libraries share during one job."""

    client: Client
    tenant: str
    readers: Readers | None
    """None if the source has fixed readers."""
    reported: LRUCache[str, Item]
    """The latest items from the feeds, by their eTags. Listing a new folder then needs no permissions for those."""


class Library:
    def __init__(self, job: Job, site: Site, drive: Json, root_id: str) -> None:
        self._job = job
        self._client = job.client
        self._headers = {"Prefer": SHARING} if job.readers else {}
        self._drive = drive
        self.site = site
        self.id: str = drive["id"]
        self.root = Locator(drive=self.id, item=root_id)
        self.name = name_in_path(drive["name"])

    def top(self, permissions: Json | None, barrier: Barrier | None = None) -> Item:
        """Return the library's own folder."""
        return Item(
            id=self.id,  # A library that is closed to us does not tell its root's id.
            name=self.name,
            alias=alias_of(self._drive["webUrl"]),
            is_folder=True,
            parent=self.site.ref,
            locator=str(Locator(drive=self.id)),
            log=self.id,
            url=self._drive["webUrl"],
            barrier=barrier,
            access=self._access(self._grants(permissions)) if permissions else None,
        )

    def latest_position(self) -> str:
        *_, last = self._client.pages(self._client.get(f"/drives/{self.id}/root/delta?token=latest", self._headers))
        return _position_in(last)

    def changes(self, position: str | None = None) -> Generator[Item | Gone, None, str]:
        """Yield what has changed, or with no position everything. Return the new position."""
        first = self._client.get(position or f"/drives/{self.id}/root/delta", self._headers)
        for page in self._client.pages(first, self._headers):
            # The mark on a change of sharing is unreliable, so every item that has its own is asked about.
            entries = [entry for entry in values_of(page) if "root" not in entry]
            grants = self._grants_of(entry for entry in entries if "shared" in entry and _is_listed(entry))
            for entry in entries:
                if not _is_listed(entry):
                    yield Gone(self._ref(entry["id"]))
                    continue
                has_own = entry["id"] in grants
                item = self._with_grants(entry, grants[entry["id"]]) if has_own else self._item(entry)
                if position:
                    self._job.reported[_state_of(self.id, entry)] = item
                yield item
        return _position_in(page)

    def below(self, folder: Locator) -> Iterator[Item]:
        """Yield all that is in a folder. A feed cannot begin there, and says nothing of a restored folder's files."""
        waiting = [folder]
        while waiting:
            try:
                for item in self._children(waiting.pop()):
                    waiting += [Locator.parse(item.locator)] * item.is_folder
                    yield item
            except Refused as refusal:
                if refusal.status != 404:  # Otherwise it has just gone, which the feed will tell.
                    raise

    def lookup(self, item_id: str) -> Item | None:
        entry = self._client.get(Locator(drive=self.id, item=item_id).address)
        return next(self._outside_the_feed([entry], entry["parentReference"]["id"])) if _is_listed(entry) else None

    def with_fresh_groups(self, item: Item) -> Item:
        """Look up the members of an item's site groups again, since no feed tells of those."""
        return item.model_copy(update={"access": self._access(GRANTS.validate_json(item.memo))})

    def _children(self, folder: Locator) -> Iterator[Item]:
        for page in self._client.pages(self._client.get(f"{folder.address}/children")):
            yield from self._outside_the_feed(list(filter(_is_listed, values_of(page))), folder.item)

    def _outside_the_feed(self, entries: list[Json], parent_id: str) -> Iterator[Item]:
        """Only the feed promises to mark unique permissions, so here each item's are compared with its folder's."""
        known = {one["id"]: self._job.reported.get(_state_of(self.id, one)) for one in entries}
        yield from filter(None, known.values())
        if not (entries := [entry for entry in entries if not known[entry["id"]]]):
            return
        parent = [{"id": parent_id}]
        before, grants, after = self._grants_of(parent), self._grants_of(entries), self._grants_of(parent)
        for entry in entries:
            if not self._job.readers:
                yield self._item(entry)
            elif (own := grants[entry["id"]]) is None or after[parent_id] is None:
                yield self._with_grants(entry, None)
            elif before == after and own != after[parent_id]:
                yield self._with_grants(entry, own)
            elif "shared" in entry or before != after:  # It may inherit, or have its own list that is just the same.
                yield self._with_grants(entry, own).model_copy(update={"recheck": "with_ancestors"})
            else:
                yield self._item(entry)

    def _grants_of(self, entries: Iterable[Json]) -> dict[str, list[Grant] | None]:
        """Return them by the items' ids. They are None for an item that has just gone or is closed to us."""
        ids = list(dict.fromkeys(entry["id"] for entry in entries)) if self._job.readers else []
        answers = self._client.get_each([f"/drives/{self.id}/items/{one}/permissions" for one in ids])
        return {
            id_: None if isinstance(one, Refused) else self._grants(one) for id_, one in zip(ids, answers, strict=True)
        }

    def _grants(self, permissions: Json) -> list[Grant]:
        return grants_in(self._client.values(permissions), self._job.tenant)

    def _access(self, grants: list[Grant]) -> Access | None:
        return self._job.readers.access(self.site.url, grants) if self._job.readers else None

    def _with_grants(self, entry: Json, grants: list[Grant] | None) -> Item:
        """An item's own permissions replace its folder's. If they are unknown, the next job asks again."""
        memo, access = ("", None) if grants is None else (GRANTS.dump_json(grants).decode(), self._access(grants))
        return self._item(entry).model_copy(update={"access": access, "memo": memo, "recheck": "always"})

    def _ref(self, item_id: str) -> str:
        """An item's id is unique only within its drive."""
        return self.id if item_id == self.root.item else f"{self.id}/{item_id}"

    def _item(self, entry: Json) -> Item:
        is_folder = "file" not in entry  # A OneNote notebook has neither `file` nor `folder`, and has children.
        locator = Locator(
            drive=self.id,
            item=entry["id"],
            version="" if is_folder else versions_of(entry)[0],
            is_empty=not (is_folder or entry.get("size")),
        )
        # The feed is silent about what lies in a renamed folder, so a stored `webUrl` would go stale.
        url = f"{quote(self._drive['webUrl'], safe='/:%')}{{path:{len(self.site.lineage) + 1}}}"
        item = Item(
            id=self._ref(entry["id"]),
            name=name_in_path(entry["name"]),
            is_folder=is_folder,
            parent=self._ref(entry["parentReference"]["id"]),
            fallback=None,
            locator=str(locator),
            log=self.id,
            url=url if is_folder else f"{url}?web=1",
            access=INHERITED if self._job.readers else None,
        )
        return item if is_folder else Item(**dict(item) | _file_facts(entry))


def versions_of(entry: Json) -> list[str]:
    """Return the texts that can stand for a file's bytes, best first. The hash is weak, but stays through a rename."""
    quick_hash = (entry["file"].get("hashes") or {}).get("quickXorHash")
    return [*([f"{quick_hash}:{entry.get('size')}"] if quick_hash else []), f"{entry['id']}:{entry.get('eTag')}"]


def _file_facts(entry: Json) -> Json:
    def who(role: str) -> str | None:
        user = (entry.get(role) or {}).get("user") or {}
        return user.get("displayName") or user.get("email")

    return {
        "version": versions_of(entry)[0],
        "size": entry.get("size"),
        "mime_type": entry["file"].get("mimeType"),
        "created_at": entry.get("createdDateTime"),
        "updated_at": entry.get("lastModifiedDateTime"),
        "created_by": who("createdBy"),
        "updated_by": who("lastModifiedBy"),
        "barrier": MALWARE if "malware" in entry else None,
    }


def _is_listed(entry: Json) -> bool:
    """A shortcut leads to another library, and a notebook keeps its deleted pages in a folder."""
    return not ("deleted" in entry or "remoteItem" in entry or entry.get("name") in (None, "OneNote_RecycleBin"))


def _state_of(drive: str, entry: Json) -> str:
    return f"{drive}/{entry['id']} {entry.get('eTag')} {entry['parentReference']['id']}"


def _position_in(page: Json) -> str:
    if not (position := page.get("@odata.deltaLink")):
        raise Interrupted("A listing from Microsoft 365 ended with no link to its feed. Run again later.")
    return str(position)
