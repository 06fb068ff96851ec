"""Which parts of Drive a source covers, and through whose eyes it sees each."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from pydantic import BaseModel

from connectors import SourceError
from connectors.google_drive.client import OURSELVES, Client, Json, Refusal
from connectors.google_drive.settings import DriveSettings

REQUESTS_AT_ONCE = 8


class SharedDrive(BaseModel, frozen=True):
    name: str
    member: str
    members_only: bool = False
    """Its files' own permissions are still listed, but give nobody access."""
    is_chosen: bool = True


class Coverage(BaseModel):
    """Drive keeps a change log for each user and each shared drive. We call a log by that user or that drive's id."""

    viewers: list[str]
    roots: dict[str, str] = {}
    """The id of the My Drive of each viewer whose own drive is covered."""
    drives: dict[str, SharedDrive] = {}
    """All that any viewer has joined."""
    folders: dict[str, str] = {}
    """The log that covers each chosen folder."""

    @property
    def logs(self) -> list[str]:
        """Users' first, since that is where we hear of new drives."""
        logs = [*self.roots, *self.chosen_drives, *self.folders.values()]
        return sorted(dict.fromkeys(logs), key=lambda log: log in self.drives)

    @property
    def chosen_drives(self) -> list[str]:
        return [drive for drive, facts in self.drives.items() if facts.is_chosen]

    def viewer_of(self, log: str) -> str:
        return self.drives[log].member if log in self.drives else log

    def log_of(self, file: Json, viewer: str) -> str:
        """The one log that answers for a file: its drive's, else its owner's, else that of whoever sees it."""
        if file.get("driveId") in self.drives:
            return str(file["driveId"])
        return owner if (owner := owner_of(file)) and owner in self.roots else viewer


def owner_of(file: Json) -> str | None:
    return next((owner["emailAddress"].lower() for owner in file.get("owners", []) if "emailAddress" in owner), None)


def find_roots(client: Client, viewers: list[str]) -> dict[str, str]:
    def root(viewer: str) -> str:
        return str(client.acting_as(viewer).get(client.files.get(fileId="root", fields="id"))["id"])

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return dict(zip(viewers, pool.map(root, viewers), strict=True))


def find_drives(client: Client, viewers: list[str], settings: DriveSettings) -> dict[str, SharedDrive]:
    def joined_by(viewer: str) -> list[tuple[str, Json]]:
        fields = "nextPageToken,drives(id,name,capabilities(canManageMembers),restrictions(driveMembersOnly))"
        pages = client.acting_as(viewer).pages(client.drives.list, pageSize=100, fields=fields)
        return [(viewer, drive) for page in pages for drive in page.get("drives", [])]

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        memberships = [membership for joined in pool.map(joined_by, viewers) for membership in joined]
    # The last one wins, and only a manager sees into every limited-access folder.
    memberships.sort(key=lambda membership: bool(membership[1].get("capabilities", {}).get("canManageMembers")))
    chosen = _chosen([drive for _, drive in memberships], settings)
    return {
        drive["id"]: SharedDrive(
            name=drive["name"],
            member=viewer,
            members_only=drive.get("restrictions", {}).get("driveMembersOnly", False),
            is_chosen=drive["id"] in chosen,
        )
        for viewer, drive in memberships
    }


def find_folder(client: Client, folder_id: str, fields: str) -> Json:
    """A chosen folder that has gone is an error, since it may be a slip that would empty the index."""
    try:
        folder = client.acting_as(OURSELVES).get(
            client.files.get(fileId=folder_id, fields=fields, supportsAllDrives=True)
        )
    except Refusal as refusal:
        raise SourceError(
            f"Google Drive has no folder {folder_id} for this account. Share it with the account, or correct `folders`."
        ) from refusal
    if folder.get("trashed") or not folder["mimeType"].endswith(".folder"):
        raise SourceError(
            f"{folder['name']} ({folder_id}) is in the trash or is no folder. Restore it, or correct `folders`."
        )
    return folder


def _chosen(drives: Iterable[Json], settings: DriveSettings) -> set[str]:
    names = {drive["id"]: drive["name"].casefold() for drive in drives}
    if settings.drives is None:
        return set() if settings.folders else set(names)
    chosen = set()
    for wanted in settings.drives:
        found = [drive for drive, name in names.items() if wanted == drive or wanted.casefold() == name]
        if not found:
            raise SourceError(f"No shared drive named {wanted} has been joined. Join it, or correct `drives`.")
        if found[1:]:  # Anyone can make a drive of that name and add us to it.
            raise SourceError(
                f"Several shared drives are named {wanted}. Put one of their ids in `drives`: {', '.join(found)}."
            )
        chosen.update(found)
    return chosen
