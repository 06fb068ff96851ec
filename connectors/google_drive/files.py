"""Turns Drive's resources into items."""

from collections.abc import Container
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from connectors import Barrier, Gone, Item
from connectors.google_drive.client import Json
from connectors.google_drive.settings import ExportFormats

FIELDS = (
    "id,name,mimeType,parents,driveId,trashed,size,md5Checksum,createdTime,modifiedTime,webViewLink,"
    "owners(displayName,emailAddress),lastModifyingUser(displayName,emailAddress),capabilities(canDownload)"
)
USER_LOG = ""
NATIVE = "application/vnd.google-apps."
MEDIA_TYPES = {
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "odt": "application/vnd.oasis.opendocument.text",
    "ods": "application/vnd.oasis.opendocument.spreadsheet",
    "odp": "application/vnd.oasis.opendocument.presentation",
    "rtf": "application/rtf",
    "html": "text/html",
    "markdown": "text/markdown",
    "txt": "text/plain",
    "svg": "image/svg+xml",
}
NO_DOWNLOAD = Barrier("restricted", "Its owner or an administrator does not let this account download it.")
NO_EXPORT = Barrier("unsupported", "Google Drive has no export with text for this kind of file.")


class Locator(BaseModel):
    id: str
    drive: str | None = None
    md5: str | None = None
    export_as: str | None = None

    def __str__(self) -> str:
        return self.model_dump_json(exclude_none=True)


def describe_drive(drive: Json) -> Item:
    return Item(
        id=drive["id"],
        name=drive["name"],
        is_folder=True,
        locator=str(Locator(id=drive["id"], drive=drive["id"])),
        log=drive["id"],
        url=f"https://drive.google.com/drive/folders/{drive['id']}",
    )


def describe(file: Json, joined_drives: Container[str], formats: ExportFormats) -> Item | Gone:
    kind = file["mimeType"].removeprefix(NATIVE)
    # A shortcut's target is indexed in its own place, under its own permissions.
    if file.get("trashed") or kind == "shortcut":
        return Gone(file["id"])
    # A file can be shared with us out of a drive that we have not joined. Then only our own log covers it.
    drive = file["driveId"] if file.get("driveId") in joined_drives else None
    if kind == "folder":
        specifics = {"is_folder": True, "locator": str(Locator(id=file["id"], drive=drive))}
    else:
        specifics = _export(file, dict(formats).get(kind)) if file["mimeType"].startswith(NATIVE) else _download(file)
        specifics["mime_type"] = file["mimeType"]
        if file.get("capabilities", {}).get("canDownload") is False:
            specifics.setdefault("barrier", NO_DOWNLOAD)
    return Item(
        **specifics,
        id=file["id"],
        name=file["name"],
        parent=next(iter(file.get("parents", [])), None),
        log=drive or USER_LOG,
        url=file.get("webViewLink"),
        created_at=_moment(file.get("createdTime", "")),
        updated_at=_moment(file.get("modifiedTime", "")),
        created_by=_person(next(iter(file.get("owners", [])), {})),
        updated_by=_person(file.get("lastModifyingUser", {})),
    )


def _download(file: Json) -> dict[str, Any]:
    md5 = file.get("md5Checksum")
    return {
        "locator": str(Locator(id=file["id"], md5=md5)),
        "version": md5 or f"{file['id']}@{file.get('modifiedTime')}",
        "hash": md5 and f"md5:{md5}",
        "size": file.get("size"),
    }


def _export(file: Json, export_format: str | None) -> dict[str, Any]:
    if export_format is None:
        return {"locator": str(Locator(id=file["id"])), "exported": True, "barrier": NO_EXPORT}
    return {
        "locator": str(Locator(id=file["id"], export_as=MEDIA_TYPES[export_format])),
        # A rename moves this time too, but nothing tells a rename from a rename with an edit.
        "version": f"{file['id']}@{file.get('modifiedTime')}.{export_format}",
        "exported": True,
    }


def _person(user: Json) -> str | None:
    return user.get("emailAddress") or user.get("displayName")


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):  # Uploaders set these times, to anything.
        return datetime.fromisoformat(text)
    return None
