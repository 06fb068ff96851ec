"""Turns Drive's resources into items."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from connectors import Barrier, Gone, Item
from connectors.google_drive.access.permissions import fingerprint
from connectors.google_drive.access.sharing import FIELDS as SHARING_FIELDS
from connectors.google_drive.access.sharing import ItemSharing, Sharing, with_fixed_readers
from connectors.google_drive.api.client import OWN_ACCOUNT, Client, Json
from connectors.google_drive.content import NO_DOWNLOAD, NO_EXPORT
from connectors.google_drive.coverage import Coverage, owner_of, parent_of
from connectors.google_drive.locator import Locator
from connectors.google_drive.settings import ExportFormats
from connectors.items import TOP
from connectors.naming import name_in_path

NATIVE = "application/vnd.google-apps."
BASE_FIELDS = (
    "id,name,mimeType,parents,driveId,trashed,size,md5Checksum,createdTime,modifiedTime,sharedWithMeTime,ownedByMe,"
    "resourceKey,webViewLink,owners(displayName,emailAddress),lastModifyingUser(displayName,emailAddress),"
    "capabilities(canDownload,canListChildren,canShare),copyRequiresWriterPermission,"
    "downloadRestrictions/effectiveDownloadRestrictionWithContext/restrictedForReaders"
)
DRIVE_DISABLED = Barrier("restricted", "Drive or its API is turned off for this user.")


class ItemBuilder:
    """Turns files and drives into items. A source with fixed readers passes no `sharing`."""

    def __init__(self, client: Client, coverage: Coverage, formats: ExportFormats, sharing: Sharing | None) -> None:
        self._client = client
        self._coverage = coverage
        self._formats = dict(formats)
        self.sharing = sharing
        self.fields = f"{BASE_FIELDS},{SHARING_FIELDS}" if sharing else f"{BASE_FIELDS},permissionIds"

    def top_folders(self) -> dict[str, Item]:
        """Return the folders that paths start with: one for each shared drive, and one for each delegated user."""
        coverage = self._coverage
        tops = [
            self._drive(drive)
            if coverage.drives[drive].is_chosen
            else _virtual_folder(drive, coverage.drives[drive].name)
            for drive in {*coverage.chosen_drives, *coverage.folders.values()} & coverage.drives.keys()
        ]
        tops += (_virtual_folder(viewer, viewer) for viewer in coverage.roots if viewer != OWN_ACCOUNT)
        if coverage.roots:  # The barrier keeps their files indexed, with no readers.
            tops += (_virtual_folder(user, user, DRIVE_DISABLED) for user in coverage.without_drive)
        return {top.id: top for top in tops}

    def describe(self, file: Json, log: str) -> Item | Gone:
        """Turn a file into an event. `log` must own the file, and the file must be as that log's viewer sees it."""
        file = {"name": file["id"], "mimeType": "application/octet-stream"} | file  # One odd file stops no listing.
        coverage, kind = self._coverage, file["mimeType"].removeprefix(NATIVE)
        # A shortcut's target is indexed in its own place, under its own permissions.
        if file.get("trashed") or kind == "shortcut":
            return Gone(file["id"])
        in_drive = log in coverage.drives
        if self.sharing:
            sharing = self.sharing.of_item(file, log, is_folder=kind == "folder")
        else:
            sharing = with_fixed_readers(self._client, coverage, file, log)
        locator = Locator(
            id=file["id"],
            drive=log if in_drive else None,
            viewer=OWN_ACCOUNT if in_drive else log,
            resource_key=file.get("resourceKey"),
            state=None if kind == "folder" or "md5Checksum" in file else state_of(file),
            readers=sharing.readers,
            query=sharing.query,
        )
        if kind == "folder":
            specifics = {"is_folder": True, "locator": str(locator), "version": sharing.folder_version}
        else:
            is_native = file["mimeType"].startswith(NATIVE)
            specifics = (
                _export_fields(file, locator, kind, self._formats.get(kind))
                if is_native
                else _binary_fields(file, locator)
            )
            if file.get("capabilities", {}).get("canDownload") is False:
                specifics.setdefault("barrier", NO_DOWNLOAD)
            specifics["may_copy"] = _may_copy(file) and (not in_drive or coverage.drives[log].may_copy)
        is_shared_with_delegate = log != OWN_ACCOUNT and not in_drive and owner_of(file) != log
        return Item(
            **specifics,
            **self._parent_fields(file, log),
            id=file["id"],
            name=name_in_path(file["name"]),
            access=sharing.access,
            recheck=sharing.recheck,
            log=log,
            standalone=is_shared_with_delegate or ("sharedWithMeTime" in file and bool(coverage.roots)),
            is_own=file.get("ownedByMe", False) and log in coverage.roots,
            url=file.get("webViewLink"),
            created_at=_parse_time(file.get("createdTime", "")),
            updated_at=_parse_time(file.get("modifiedTime", "")),
            created_by=_person(next(iter(file.get("owners", [])), {})),
            updated_by=_person(file.get("lastModifyingUser", {})),
        )

    def _drive(self, drive: str) -> Item:
        sharing = self.sharing.of_drive(drive) if self.sharing else ItemSharing()
        return Item(
            id=drive,
            name=name_in_path(self._coverage.drives[drive].name),
            is_folder=True,
            locator=str(Locator(id=drive, drive=drive)),
            version=sharing.folder_version,
            access=sharing.access,
            log=drive,
            url=f"https://drive.google.com/drive/folders/{drive}",
        )

    def _parent_fields(self, file: Json, log: str) -> dict[str, Any]:
        """Return an item's `parent` and `fallback`."""
        coverage, parent = self._coverage, parent_of(file)
        top = TOP if log == OWN_ACCOUNT else _virtual_folder_id(log)
        if log in coverage.chosen_drives:
            return {"parent": parent, "fallback": log}
        if log in coverage.roots:
            return {"parent": top or None if parent == coverage.roots[log] else parent, "fallback": top}
        if file["id"] in coverage.folders:
            return {"parent": top or None}
        return {"parent": parent, "fallback": None}


def state_of(file: Json) -> str:
    """Return a hash that changes when a file is edited, renamed or moved."""
    return fingerprint([{name: file.get(name) for name in ("modifiedTime", "name", "parents", "driveId")}])


def _virtual_folder_id(log: str) -> str:
    return f"top:{log}"


def _may_copy(file: Json) -> bool:
    """The effective restriction also covers an administrator's DLP rules."""
    effective = file.get("downloadRestrictions", {}).get("effectiveDownloadRestrictionWithContext", {})
    return not (file.get("copyRequiresWriterPermission") or effective.get("restrictedForReaders"))


def _virtual_folder(log: str, name: str, barrier: Barrier | None = None) -> Item:
    """Return a folder that exists only to give its name to paths."""
    return Item(id=_virtual_folder_id(log), name=name_in_path(name), is_folder=True, locator="", barrier=barrier)


def _binary_fields(file: Json, locator: Locator) -> dict[str, Any]:
    """Return the item's fields for a file that has bytes of its own."""
    md5 = file.get("md5Checksum")
    return {
        "locator": str(locator.replace(md5=md5)),
        "version": md5 or f"{file['id']}@{file.get('modifiedTime')}",
        "hash": md5 and f"md5:{md5}",
        "size": file.get("size"),
        "mime_type": file["mimeType"],
    }


def _export_fields(file: Json, locator: Locator, kind: str, export_format: str | None) -> dict[str, Any]:
    """Return the item's fields for a Google file, which must be exported."""
    return {
        "locator": str(locator.replace(kind=kind, export_format=export_format)),
        # A rename moves this time too, but nothing tells a rename from a rename with an edit.
        "version": f"{file['id']}@{file.get('modifiedTime')}.{export_format}",
        "exported": True,
        "mime_type": file["mimeType"],
    } | ({} if export_format else {"barrier": NO_EXPORT})


def _person(user: Json) -> str | None:
    return user.get("emailAddress") or user.get("displayName")


def _parse_time(text: str) -> datetime | None:
    with suppress(ValueError):  # Uploaders set these times, to anything.
        return datetime.fromisoformat(text)
    return None
