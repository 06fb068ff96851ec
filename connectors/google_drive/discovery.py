"""Works out a source's coverage from its settings."""

from concurrent.futures import ThreadPoolExecutor

from connectors.google_drive.client import OURSELVES, Client, Json, Refusal, SignInRefused
from connectors.google_drive.coverage import Coverage, SharedDrive
from connectors.google_drive.directory import GoogleDirectory
from connectors.google_drive.settings import DriveSettings
from connectors.http import REQUESTS_AT_ONCE

# Only a manager sees into every limited-access folder, and only those who may share see permissions.
BEST_MEMBER = ("canManageMembers", "canShare", "canEdit", "canDownload")
DRIVE_FIELDS = f"nextPageToken,drives(id,name,capabilities({','.join(BEST_MEMBER)}),restrictions(driveMembersOnly))"


class Discovery:
    """A user, drive or folder that the settings name and that has gone is noted in `lost`, and the rest goes on."""

    def __init__(self, client: Client, settings: DriveSettings, directory: GoogleDirectory | None) -> None:
        self._client = client
        self._settings = settings
        self._directory = directory
        self.lost: dict[str, str] = {}

    def coverage(self) -> Coverage:
        viewers = self.viewers()
        drives = self.drives(viewers)
        coverage = Coverage(viewers=[viewer for viewer in viewers if viewer not in self.lost], drives=drives)
        if self._settings.reads_personal_drives:
            with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
                coverage.roots = dict(zip(coverage.viewers, pool.map(self._root, coverage.viewers), strict=True))
        folders = filter(None, (self.folder(id_, "id,name,mimeType,driveId,trashed") for id_ in self._settings.folders))
        coverage.folders = {folder["id"]: coverage.log_of(folder, OURSELVES) for folder in folders}
        return coverage

    def viewers(self) -> list[str]:
        settings = self._settings
        if not settings.delegates:
            return [OURSELVES]
        users = (
            self._directory.users() if self._directory and settings.all_users else dict.fromkeys(settings.users, True)
        )
        return sorted(user for user, is_active in users.items() if is_active and user not in settings.skip_users)

    def drives(self, viewers: list[str]) -> dict[str, SharedDrive]:
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            memberships = [membership for joined in pool.map(self._joined_by, viewers) for membership in joined]
        if viewers and self.lost.keys() >= set(viewers):  # Then it is the credentials that are wrong.
            raise SignInRefused(self.lost[viewers[0]])
        memberships.sort(key=lambda pair: [bool(pair[1].get("capabilities", {}).get(name)) for name in BEST_MEMBER])
        chosen = self._chosen({drive["id"]: drive["name"].casefold() for _, drive in memberships})
        return {
            drive["id"]: SharedDrive(
                name=drive["name"],
                member=viewer,
                members_only=drive.get("restrictions", {}).get("driveMembersOnly", False),
                is_chosen=drive["id"] in chosen,
            )
            for viewer, drive in memberships
        }

    def folder(self, folder_id: str, fields: str) -> Json | None:
        request = self._client.files.get(fileId=folder_id, fields=fields, supportsAllDrives=True)
        try:
            folder = self._client.acting_as(OURSELVES).get(request)
        except Refusal:
            self.lost[folder_id] = f"This account sees no folder {folder_id}. Share it again, or correct `folders`."
            return None
        if folder.get("trashed") or not folder["mimeType"].endswith(".folder"):
            self.lost[folder_id] = (
                f"{folder['name']} is in the trash or is no folder. Restore it, or correct `folders`."
            )
            return None
        return folder

    def _root(self, viewer: str) -> str:
        return str(self._client.acting_as(viewer).get(self._client.files.get(fileId="root", fields="id"))["id"])

    def _joined_by(self, viewer: str) -> list[tuple[str, Json]]:
        pages = self._client.acting_as(viewer).pages(self._client.drives.list, pageSize=100, fields=DRIVE_FIELDS)
        try:
            return [(viewer, drive) for page in pages for drive in page.get("drives", [])]
        except SignInRefused as refusal:
            self.lost[viewer] = str(refusal)
            return []

    def _chosen(self, names: dict[str, str]) -> set[str]:
        if self._settings.drives is None:
            return set() if self._settings.folders else set(names)
        chosen = set()
        for wanted in self._settings.drives:
            match [drive for drive, name in names.items() if wanted == drive or wanted.casefold() == name]:
                case [drive]:
                    chosen.add(drive)
                case []:
                    self.lost[wanted] = f"No shared drive named {wanted} has been joined. Join it, or correct `drives`."
                case several:  # Anyone can make a drive of that name and add us to it.
                    ids = ", ".join(several)
                    self.lost[wanted] = f"Several shared drives are named {wanted}. Put one's id in `drives`: {ids}."
        return chosen
