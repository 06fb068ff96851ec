"""Works out who may read each item, and when that must be checked again."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from connectors import Access
from connectors.google_drive.access import permissions
from connectors.google_drive.access.organization import Organization
from connectors.google_drive.access.parents import Parents
from connectors.google_drive.api.client import Client, Json
from connectors.google_drive.coverage import Coverage, parent_of

FIELDS = f"permissions({permissions.FIELDS}),permissionIds,hasAugmentedPermissions,inheritedPermissionsDisabled"


@dataclass(frozen=True)
class ItemSharing:
    """An item's access, with the fields that keep it up to date. `Item` and `Locator` describe them."""

    access: Access | None = None
    folder_version: str = ""
    recheck: Literal["never", "with_ancestors", "always"] = "never"
    query: str | None = None
    readers: str | None = None


def with_fixed_readers(client: Client, coverage: Coverage, file: Json, log: str) -> ItemSharing:
    """Return the sharing of an item in a source with fixed readers.

    Its permissions do not matter, but it is rechecked if it can leave the source with no entry in our logs.
    """
    if _is_shared_with_user(coverage, file, log) or (
        _is_foreign(coverage, file, log) and client.permission_id_of(log) not in file.get("permissionIds", [])
    ):
        return ItemSharing(recheck="always", query=_query(coverage, file, log))
    return ItemSharing()


class Sharing:
    """Works out the readers of drives and items. It caches what it fetches, so make a new one for each job."""

    def __init__(self, client: Client, coverage: Coverage, organization: Organization) -> None:
        self._client = client
        self._coverage = coverage
        self._organization = organization
        self._inherited: dict[tuple[str, str], list[Json] | None] = {}
        self.parents = Parents(client, coverage)
        self.members = cache(lambda drive: self._fetch({"id": drive}, drive))
        self.audiences: dict[str, str] = {}
        """The name of each target audience that has been met, by its reader."""
        self.dropped_domains: set[str] = set()
        """The domains whose grants have been left out, in drives that are or may be closed to outsiders."""

    def of_drive(self, drive: str) -> ItemSharing:
        members = self.members(drive)
        access = self._access(members, self._coverage.drives[drive].domains)
        return ItemSharing(access, permissions.fingerprint(members or []))

    def of_item(self, file: Json, log: str, *, is_folder: bool) -> ItemSharing:
        sharing = ItemSharing(Access(inherits=True)) if self._inherits(file, log) else self._own(file, log, is_folder)
        if is_folder or "md5Checksum" in file or sharing.access is None:
            return sharing
        # With no hash to check a download by, its readers are checked. So it is listed again when theirs may change.
        drive = self._coverage.drives.get(log)
        readers = permissions.readers_fingerprint(file, drive.restrictions if drive else [])
        return replace(sharing, readers=readers, recheck="always" if sharing.recheck == "always" else "with_ancestors")

    def _inherits(self, file: Json, log: str) -> bool:
        """Whether an item in a shared drive has exactly the readers of its folder."""
        drive = self._coverage.drives.get(log)
        if not drive or (not drive.is_chosen and file["id"] in self._coverage.folders):
            return False
        has_no_own = drive.members_only or file.get("hasAugmentedPermissions") is False
        return has_no_own and not file.get("inheritedPermissionsDisabled")

    def _own(self, file: Json, log: str, is_folder: bool) -> ItemSharing:
        """Return an item's sharing from its whole list of permissions.

        The list holds a copy of what the item inherits, and nothing is logged for the item when that changes.
        """
        listed = file.get("permissions") or self._listed(file, log)
        if listed and (drive := self._coverage.drives.get(log)) and drive.members_only:
            members = {member["id"] for member in self.members(log) or []}
            listed = [permission for permission in listed if permission["id"] in members]
        access = self._access(listed, self._domains(file, log))
        version = permissions.fingerprint(listed or file.get("permissionIds", [])) if is_folder else ""
        sharing = ItemSharing(access, version, "with_ancestors")
        return self._with_recheck(sharing, file, log) if access or is_folder else sharing

    def _with_recheck(self, sharing: ItemSharing, file: Json, log: str) -> ItemSharing:
        """Have every job recheck an item whose readers can change with no log entry for it or for a folder above."""
        coverage, parent = self._coverage, parent_of(file)
        is_foreign = sharing.access and _is_foreign(coverage, file, log)
        is_indirect = is_foreign and not permissions.names_user(sharing.access, self._client.address_of(log))
        if is_indirect or _is_shared_with_user(coverage, file, log):
            return replace(sharing, recheck="always", query=_query(coverage, file, log))
        is_whole = log in coverage.roots or log in coverage.chosen_drives  # Otherwise a chosen folder is above it.
        if is_whole and not self.parents.is_in_source(log, parent):
            return replace(sharing, recheck="always")
        return sharing

    def _domains(self, file: Json, log: str) -> tuple[str, ...] | None:
        """Return the domains to which the item's shared drive confines its readers, or None if it does not."""
        if drive := self._coverage.drives.get(log):
            return drive.domains
        # Only members are told of a drive's restrictions. It is known to be open only if an outsider gets in.
        may_be_closed = "driveId" in file and not self._organization.is_outsider(log)
        return self._organization.domains(log) if may_be_closed else None

    def _access(self, listed: list[Json] | None, domains: tuple[str, ...] | None) -> Access | None:
        if listed is None:
            return None
        self.audiences.update(permissions.audiences_in(listed, domains))
        self.dropped_domains.update(permissions.dropped_domains(listed, domains))
        return permissions.access_of(listed, domains)

    def _listed(self, file: Json, log: str) -> list[Json] | None:
        """Return an item's permissions. One request serves all the items of a folder that have none of their own."""
        parent = parent_of(file)
        if not parent or file.get("hasAugmentedPermissions") is not False or file.get("inheritedPermissionsDisabled"):
            return self._fetch(file, log)
        if self._inherited.get((log, parent)) is None:
            self._inherited[log, parent] = self._fetch(file, log)
        return self._inherited[log, parent]

    def _fetch(self, file: Json, log: str) -> list[Json] | None:
        session = self._client.acting_as(self._coverage.viewer_of(log)).with_key(file["id"], file.get("resourceKey"))
        return permissions.fetch(self._client, session, file["id"])


def _is_shared_with_user(coverage: Coverage, file: Json, log: str) -> bool:
    """Whether an item is in a user's "Shared with me". Their log omits the folders above such an item."""
    return log in coverage.roots and "sharedWithMeTime" in file


def _is_foreign(coverage: Coverage, file: Json, log: str) -> bool:
    """Whether someone else owns an item outside our shared drives.

    A user's log can omit such an item if they have never opened it and have no grant of their own.
    """
    return log not in coverage.drives and not file.get("ownedByMe")


def _query(coverage: Coverage, file: Json, log: str) -> str | None:
    """Return a search that lists this item with others like it, so that one request rechecks many."""
    if _is_shared_with_user(coverage, file, log):
        return "sharedWithMe"
    return (parent := parent_of(file)) and f"'{parent}' in parents"
