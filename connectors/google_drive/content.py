"""Downloads files, and exports Google's own formats."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress

import requests

from connectors import Barrier, FileRefused, Interrupted
from connectors.errors import VANISHED
from connectors.google_drive.api.client import Client, UserSession
from connectors.google_drive.api.errors import RequestRefused
from connectors.google_drive.locator import Locator
from connectors.http import download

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
FALLBACK_FORMATS = {"document": "txt", "presentation": "txt", "spreadsheet": "xlsx"}
TOO_LARGE = "exportSizeLimitExceeded"
NO_DOWNLOAD = Barrier("restricted", "Its owner or an administrator does not let this account download it.")
NO_EXPORT = Barrier("unsupported", "Google Drive has no export with text for this kind of file.")
REFUSALS = {
    "notFound": VANISHED,
    "cannotDownloadFile": NO_DOWNLOAD,
    "cannotExportFile": NO_DOWNLOAD,
    "insufficientFilePermissions": NO_DOWNLOAD,
    "fileNotDownloadable": NO_EXPORT,
    "fileNotExportable": NO_EXPORT,
    "cannotDownloadAbusiveFile": Barrier("restricted", "Google has flagged this file as malware or spam."),
    TOO_LARGE: Barrier("too_large", "The file is too large for Google Drive to export."),
}


def read(
    client: Client, session: UserSession, file: Locator, confirm: Callable[[UserSession, Locator], None]
) -> Iterator[bytes]:
    """Yield a file's bytes. If no hash proves that they are the listed ones, `confirm` may refuse them afterwards."""
    session = session.with_key(file.id, file.resource_key)
    try:
        if file.export_format:
            response = _export(client, session, file, file.export_format)
        else:
            response = session.fetch(client.files.get_media(fileId=file.id, supportsAllDrives=True).uri)
        try:
            yield from download(response, hashlib.md5(usedforsecurity=False), file.md5)
        except (GeneratorExit, Interrupted):  # A part has no hash, and a wrong hash may mean an edit.
            confirm(session, file)
            raise
        if not file.md5:
            confirm(session, file)
    except RequestRefused as refusal:
        raise FileRefused(REFUSALS.get(refusal.reason, Barrier("failed", str(refusal)))) from refusal


def _export(client: Client, session: UserSession, file: Locator, export_format: str) -> requests.Response:
    """Export a Google file, in a smaller format or through its export link if it is too large for the API.

    The API stops at 10 MB, with a refusal or sometimes with HTTP 500.
    """

    def export_by_api(export_format: str) -> requests.Response:
        return session.fetch(client.files.export_media(fileId=file.id, mimeType=MEDIA_TYPES[export_format]).uri)

    try:
        return export_by_api(export_format)
    except (RequestRefused, Interrupted) as error:
        if isinstance(error, RequestRefused) and error.reason != TOO_LARGE:
            raise
        if (fallback := FALLBACK_FORMATS.get(file.kind or "", export_format)) != export_format:
            with suppress(RequestRefused, Interrupted):
                return export_by_api(fallback)
        if response := _export_by_link(client, session, file, MEDIA_TYPES[export_format]):
            return response
        raise


def _export_by_link(client: Client, session: UserSession, file: Locator, media_type: str) -> requests.Response | None:
    links = session.get(client.files.get(fileId=file.id, fields="exportLinks", supportsAllDrives=True))
    if not (link := links.get("exportLinks", {}).get(media_type)):
        return None
    response = session.fetch_unchecked(link)
    # A failure can be a sign-in page with status 200, so a web page is never taken for the file.
    if response.ok and "html" not in response.headers.get("Content-Type", "html"):
        return response
    response.close()
    return None
