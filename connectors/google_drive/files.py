"""Turns Drive's resources into items."""

from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any

from connectors import Access, Gone, Item
from connectors.google_drive import permissions
from connectors.google_drive.client import OURSELVES, Client, Json
from connectors.google_drive.content import NO_DOWNLOAD, NO_EXPORT
from connectors.google_drive.coverage import Coverage, owner_of
from connectors.google_drive.locator import Locator
from connectors.google_drive.settings import ExportFormats
from connectors.items import TOP

NATIVE = "application/vnd.google-apps."
FACTS = (
    "id,name,mimeType,parents,driveId,trashed,size,md5Checksum,createdTime,modifiedTime,sharedWithMeTime,ownedByMe,"
    "webViewLink,owners(displayName,emailAddress),lastModifyingUser(displayName,emailAddress),capabilities(canDownload)"
)
SHARING = f"permissions({permissions.FIELDS}),permissionIds,hasAugmentedPermissions,inheritedPermissionsDisabled"


class Describer:
    def __init__(self, client: Client, coverage: Coverage, formats: ExportFormats, *, needs_access: bool) -> None:
        self._client = client
        self._coverage = coverage
        self._formats = dict(formats)
        self._needs_access = needs_access
        self.members = cache(lambda drive: self._fetch(drive, drive))
        self.fields = f"{FACTS},{SHARING}" if needs_access else FACTS

    def top_folders(self) -> dict[str, Item]:
        """Those that paths start with: shared drives, and delegated users."""
        coverage, tops = self._coverage, []
        for drive in {*coverage.chosen_drives, *coverage.folders.values()} & coverage.drives.keys():
            name = coverage.drives[drive].name
            if coverage.drives[drive].is_chosen:
                sharing = _sharing_of(members := self.members(drive), members or []) if self._needs_access else {}
                locator, url = Locator(id=drive, drive=drive), f"https://drive.google.com/drive/folders/{drive}"
                tops.append(
                    Item(id=drive, name=name, is_folder=True, locator=str(locator), log=drive, url=url, **sharing)
                )
            else:
                tops.append(_signpost(drive, name))
        tops += (_signpost(viewer, viewer) for viewer in coverage.roots if viewer != OURSELVES)
        return {top.id: top for top in tops}

    def describe(self, file: Json, log: str) -> Item | Gone:
        """`file` is as the viewer of `log`, the log that answers for it, sees it."""
        coverage, kind = self._coverage, file["mimeType"].removeprefix(NATIVE)
        # A shortcut's target is indexed in its own place, under its own permissions.
        if file.get("trashed") or kind == "shortcut":
            return Gone(file["id"])
        in_drive = log in coverage.drives
        locator = Locator(id=file["id"], drive=log) if in_drive else Locator(id=file["id"], viewer=log)
        if kind == "folder":
            specifics = {"is_folder": True, "locator": str(locator)}
        else:
            is_native = file["mimeType"].startswith(NATIVE)
            specifics = _exported(file, locator, kind, self._formats.get(kind)) if is_native else _stored(file, locator)
            if file.get("capabilities", {}).get("canDownload") is False:
                specifics.setdefault("barrier", NO_DOWNLOAD)
        is_delegated_visit = log != OURSELVES and not in_drive and owner_of(file) != log
        return Item(
            **specifics,
            **self._position(file, log),
            **self._sharing(file, log, is_folder=kind == "folder"),
            id=file["id"],
            name=file["name"],
            log=log,
            standalone=is_delegated_visit or ("sharedWithMeTime" in file and bool(coverage.roots)),
            is_own=file.get("ownedByMe", False) and log in coverage.roots,
            url=file.get("webViewLink"),
            created_at=_moment(file.get("createdTime", "")),
            updated_at=_moment(file.get("modifiedTime", "")),
            created_by=_person(next(iter(file.get("owners", [])), {})),
            updated_by=_person(file.get("lastModifyingUser", {})),
        )

    def _position(self, file: Json, log: str) -> dict[str, Any]:
        coverage, parent = self._coverage, next(iter(file.get("parents", [])), None)
        top = TOP if log == OURSELVES else _signpost_id(log)
        if log in coverage.chosen_drives:
            return {"parent": parent, "fallback": log}
        if log in coverage.roots:
            return {"parent": top or None if parent == coverage.roots[log] else parent, "fallback": top}
        if file["id"] in coverage.folders:
            return {"parent": top or None}
        return {"parent": parent, "fallback": None}

    def _sharing(self, file: Json, log: str, *, is_folder: bool) -> dict[str, Any]:
        if not self._needs_access:
            return {}
        drive = self._coverage.drives.get(log)
        if drive and (drive.is_chosen or file["id"] not in self._coverage.folders):
            has_no_own = drive.members_only or file.get("hasAugmentedPermissions") is False
            if has_no_own and not file.get("inheritedPermissionsDisabled"):
                return {"access": Access(inherits=True)}
        listed = file.get("permissions") or self._fetch(file["id"], log)
        if listed and drive and drive.members_only:
            members = {member["id"] for member in self.members(log) or []}
            listed = [permission for permission in listed if permission["id"] in members]
        # The whole list holds a copy of what the item inherits, and nothing is logged for it when that changes.
        marks = (listed or file.get("permissionIds", [])) if is_folder else None
        return _sharing_of(listed, marks) | {"recheck": "with_ancestors"}

    def _fetch(self, file_id: str, log: str) -> list[Json] | None:
        return permissions.fetch(self._client, self._client.acting_as(self._coverage.viewer_of(log)), file_id)


def _sharing_of(listed: list[Json] | None, marks: list[Json] | list[str] | None) -> dict[str, Any]:
    """A folder has `marks`: whatever we can see of its permissions, from which its version is made."""
    access = None if listed is None else permissions.access_of(listed)
    return {"access": access} | ({} if marks is None else {"version": permissions.fingerprint(marks)})


def _signpost_id(log: str) -> str:
    return f"top:{log}"


def _signpost(log: str, name: str) -> Item:
    """A folder that only lends its name to paths."""
    return Item(id=_signpost_id(log), name=name, is_folder=True, locator="")


def _stored(file: Json, locator: Locator) -> dict[str, Any]:
    md5 = file.get("md5Checksum")
    return {
        "locator": str(locator.model_copy(update={"md5": md5})),
        "version": md5 or f"{file['id']}@{file.get('modifiedTime')}",
        "hash": md5 and f"md5:{md5}",
        "size": file.get("size"),
        "mime_type": file["mimeType"],
    }


def _exported(file: Json, locator: Locator, kind: str, export_format: str | None) -> dict[str, Any]:
    return {
        "locator": str(locator.model_copy(update={"kind": kind, "export_format": export_format})),
        # A rename moves this time too, but nothing tells a rename from a rename with an edit.
        "version": f"{file['id']}@{file.get('modifiedTime')}.{export_format}",
        "exported": True,
        "mime_type": file["mimeType"],
    } | ({} if export_format else {"barrier": NO_EXPORT})


def _person(user: Json) -> str | None:
    return user.get("emailAddress") or user.get("displayName")


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):  # Uploaders set these times, to anything.
        return datetime.fromisoformat(text)
    return None
