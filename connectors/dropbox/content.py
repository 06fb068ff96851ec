"""Downloads and exports files."""

from collections.abc import Iterator
from contextlib import closing

from connectors import Barrier, FileRefused
from connectors.dropbox.client import Client
from connectors.dropbox.content_hash import ContentHasher
from connectors.dropbox.entries import NOT_EXPORTABLE
from connectors.dropbox.errors import Refused, RouteError
from connectors.dropbox.locator import Locator
from connectors.dropbox.members import Members
from connectors.errors import CHANGED, VANISHED
from connectors.http import download

REFUSALS = {
    "not_found": VANISHED,
    "restricted_content": Barrier("restricted", "Dropbox blocks this file for legal reasons, such as copyright."),
    "unsupported_file": NOT_EXPORTABLE,
    "non_exportable": NOT_EXPORTABLE,
    "retry_error": Barrier("failed", "Dropbox's export of this file is not ready yet."),
}


def read(client: Client, file: Locator, members: Members) -> Iterator[bytes]:
    """Yield a file's bytes. `members` must be new, since an export is checked against the current members."""
    try:
        with client.sdk(file.namespace) as sdk:
            if file.is_export:
                result, response = sdk.files_export(file.path, file.export_format)
                expected = result.export_metadata.export_hash
            else:
                result, response = sdk.files_download(file.path)
                expected = result.content_hash
        with closing(response):
            if file.is_export and not _is_as_listed(client, file, members):
                raise FileRefused(CHANGED)
            yield from download(response, ContentHasher(), expected)
    except RouteError as error:
        raise FileRefused(REFUSALS.get(error.tags[-1], Barrier("failed", str(error)))) from error
    except Refused as error:
        if not file.namespace:
            raise
        raise FileRefused(
            Barrier("failed", f"Dropbox will not open the folder that holds it ({error.code}).")
        ) from error


def _is_as_listed(client: Client, file: Locator, members: Members) -> bool:
    """Whether a file that was just exported is still where it was listed, and open to all its listed readers.

    An unchanged revision would not prove that, since the metadata of a Paper document can lag behind its text.
    """
    with client.sdk(file.namespace) as sdk:
        now = sdk.files_get_metadata(file.path)
    above = getattr(now.sharing_info, "parent_shared_folder_id", None)
    if now.path_lower != file.listed_path or (file.listed_in and above not in (None, file.listed_in)):
        return False
    if not file.listed_readers:  # The source has fixed readers, and may lack the scope to ask about members.
        return True
    return file.listed_readers <= members.of_file(file.path, file) | members.of_folder_above(file.listed_in, file)
