from collections.abc import Iterator

from connectors import Barrier, FileRefused
from connectors.dropbox.client import Client, RouteError
from connectors.dropbox.content_hash import ContentHasher
from connectors.dropbox.entries import NOT_EXPORTABLE
from connectors.dropbox.locator import Locator
from connectors.errors import VANISHED
from connectors.http import download

REFUSALS = {
    "not_found": VANISHED,
    "restricted_content": Barrier("restricted", "Dropbox blocks this file for legal reasons, such as copyright."),
    "unsupported_file": NOT_EXPORTABLE,
    "non_exportable": NOT_EXPORTABLE,
    "retry_error": Barrier("failed", "Dropbox's export of this file is not ready yet."),
}


def read(client: Client, file: Locator) -> Iterator[bytes]:
    try:
        with client.sdk(file.namespace) as sdk:
            if file.export_format:
                result, response = sdk.files_export(file.path, file.export_format)
                expected = result.export_metadata.export_hash
            else:
                result, response = sdk.files_download(file.path)
                expected = result.content_hash
    except RouteError as error:
        raise FileRefused(REFUSALS.get(error.tags[-1], Barrier("failed", str(error)))) from error
    return download(response, ContentHasher(), expected)
