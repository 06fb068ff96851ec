"""Works out a source's coverage from its settings."""

from collections.abc import Callable
from typing import TypeVar

from connectors.google_drive.access.directory import GoogleDirectory
from connectors.google_drive.access.organization import Organization
from connectors.google_drive.api.batches import map_in_batches
from connectors.google_drive.api.client import OWN_ACCOUNT, Client, Json, entries_of
from connectors.google_drive.api.errors import DriveDisabled, RequestRefused, SignInRefused
from connectors.google_drive.coverage import (
    INSIDERS_ONLY,
    MEMBERS_ONLY,
    RESTRICTIONS,
    Coverage,
    SharedDrive,
    lets_viewers_copy,
    restrictions_of,
)
from connectors.google_drive.settings import DriveSettings
from connectors.toolkit.threads import map_in_threads

T = TypeVar("T")

# Only a manager sees into every limited-access folder, and only those who may share see permissions.
MEMBER_RANKING = ("canManageMembers", "canShare", "canEdit", "canDownload")
DRIVE_FIELDS = (
    f"id,name,capabilities({','.join(MEMBER_RANKING)}),"
    f"restrictions({','.join(RESTRICTIONS)},copyRequiresWriterPermission,downloadRestriction/restrictedForReaders)"
)


class Discovery:
    """Finds the users, shared drives and folders that the settings name.

    One that cannot be reached is recorded in `lost` with a message, and the rest go on. A user of `all_users` who has
    no Drive is recorded in `without_drive`.
    """

    def __init__(self, client: Client, settings: DriveSettings, directory: GoogleDirectory | None) -> None:
        self._client = client
        self._settings = settings
        self._directory = directory
        self.organization = Organization(client, settings.domains, directory)
        self.lost: dict[str, str] = {}
        self.without_drive: dict[str, str] = {}

    def coverage(self) -> Coverage:
        viewers = self.viewers()
        roots, drives = self._roots(viewers), self.drives(viewers)
        viewers = self._usable(viewers)
        coverage = Coverage(
            viewers=viewers,
            without_drive=sorted(self.without_drive),
            roots={viewer: roots[viewer] for viewer in viewers if viewer in roots},
            drives=drives,
        )
        folders = map_in_batches(
            lambda id_: self.folder(id_, "id,name,mimeType,driveId,trashed"), self._settings.folder_keys
        )
        coverage.folders = {folder["id"]: coverage.log_of(folder, OWN_ACCOUNT) for folder in folders if folder}
        return coverage

    def any_has_drive(self, users: list[str]) -> bool:
        """Whether any of these users can use Drive. It makes the same requests as `coverage`, so that the two agree."""
        self._roots(users)
        return bool(self._for_each_viewer(users, self._joined_by))

    def viewers(self) -> list[str]:
        """Return the users whom the settings tell us to act as."""
        settings = self._settings
        if not settings.delegates:
            return [OWN_ACCOUNT]
        users = (
            self._directory.users() if self._directory and settings.all_users else dict.fromkeys(settings.users, True)
        )
        return sorted(user for user, is_active in users.items() if is_active and user not in settings.skip_users)

    def drives(self, viewers: list[str]) -> dict[str, SharedDrive]:
        """Return the shared drives that these viewers have joined, each with its member who has the most rights."""
        joined = self._for_each_viewer(viewers, self._joined_by)
        if viewers and not joined:  # Then it is the credentials that are wrong.
            raise SignInRefused((self.lost | self.without_drive)[viewers[0]])
        memberships = [(viewer, drive) for viewer, drives in joined.items() for drive in drives]
        memberships.sort(key=lambda pair: [bool(pair[1].get("capabilities", {}).get(name)) for name in MEMBER_RANKING])
        chosen = self._chosen({drive["id"]: drive["name"].casefold() for _, drive in memberships})
        return {
            drive["id"]: SharedDrive(
                name=drive["name"],
                member=viewer,
                members_only=MEMBERS_ONLY in restrictions_of(drive),
                domains=self.organization.domains(viewer) if INSIDERS_ONLY in restrictions_of(drive) else None,
                is_chosen=drive["id"] in chosen,
                may_copy=lets_viewers_copy(drive),
            )
            for viewer, drive in memberships
        }

    def folder(self, folder_id: str, fields: str) -> Json | None:
        """Return a folder that `folders` names, or record that it is lost."""
        request = self._client.files.get(fileId=folder_id, fields=fields, supportsAllDrives=True)
        try:
            folder = self._client.acting_as(OWN_ACCOUNT).get(request)
        except RequestRefused:
            self.lost[folder_id] = f"This account sees no folder {folder_id}. Share it again, or correct `folders`."
            return None
        if folder.get("trashed") or not folder.get("mimeType", "").endswith(".folder"):
            self.lost[folder_id] = (
                f"{folder['name']} is in the trash, or is not a folder. Restore it, or correct `folders`."
            )
            return None
        return folder

    def _roots(self, viewers: list[str]) -> dict[str, str]:
        """Return the id of each viewer's My Drive, if personal drives are read."""

        def root(viewer: str) -> str:
            return str(self._client.acting_as(viewer).get(self._client.files.get(fileId="root", fields="id"))["id"])

        return self._for_each_viewer(viewers, root) if self._settings.reads_personal_drives else {}

    def _joined_by(self, viewer: str) -> list[Json]:
        fields = f"kind,nextPageToken,drives({DRIVE_FIELDS})"
        pages = self._client.acting_as(viewer).pages(self._client.drives.list, pageSize=100, fields=fields)
        return [drive for page in pages for drive in entries_of(page, "drives")]

    def _for_each_viewer(self, viewers: list[str], ask: Callable[[str], T]) -> dict[str, T]:
        """Return the answer for each viewer whom we can act as. The others are recorded, and not asked again."""

        def answer(viewer: str) -> T | None:
            try:
                return ask(viewer)
            except SignInRefused as refusal:
                is_skipped = self._settings.all_users and isinstance(refusal, DriveDisabled)
                (self.without_drive if is_skipped else self.lost)[viewer] = str(refusal)
                return None

        viewers = self._usable(viewers)
        answers = zip(viewers, map_in_threads(answer, viewers), strict=True)
        return {viewer: found for viewer, found in answers if found is not None}

    def _usable(self, viewers: list[str]) -> list[str]:
        return [viewer for viewer in viewers if viewer not in self.lost and viewer not in self.without_drive]

    def _chosen(self, names: dict[str, str]) -> set[str]:
        """Return the ids of the shared drives that the settings choose, given the name of each."""
        if self._settings.drives is None:
            return set() if self._settings.folders else set(names)
        chosen = set()
        for wanted in self._settings.drives:
            match [drive for drive, name in names.items() if wanted == drive or wanted.casefold() == name]:
                case [drive]:
                    chosen.add(drive)
                case []:
                    self.lost[wanted] = (
                        f"No shared drive named {wanted} has this account as a member. Add it, or correct `drives`."
                    )
                case several:  # Anyone can make a drive of that name and add us to it.
                    ids = ", ".join(several)
                    self.lost[wanted] = f"Several shared drives are named {wanted}. Put one's id in `drives`: {ids}."
        return chosen
