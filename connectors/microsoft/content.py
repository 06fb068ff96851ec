"""Downloads a file."""

from collections.abc import Generator
from contextlib import suppress

from connectors import Barrier, FileRefused, Interrupted
from connectors.errors import CHANGED, VANISHED
from connectors.http import download
from connectors.microsoft.client import Client, Refused
from connectors.microsoft.library import MALWARE, versions_of
from connectors.microsoft.locator import Locator


def read(client: Client, file: Locator) -> Generator[bytes, None, None]:
    """SharePoint serves many files with other bytes than it lists, so neither their size nor their hash is checked.

    Graph cannot serve one version, so we ask afterwards whether the file is still the one that was listed.
    """
    try:
        with suppress(GeneratorExit):  # A caller that needs only the beginning must not get a newer one either.
            chunks = download(client.open_download(f"{file.address}/content"))
            if not ((first := next(chunks, b"")) or file.is_empty):
                raise Interrupted("Microsoft 365 sent no bytes for a file that has some. Run again later.")
            yield first
            yield from chunks
        if file.version not in versions_of(client.get(f"{file.address}?$select=id,eTag,size,file")):
            raise FileRefused(CHANGED)
    except Refused as refusal:
        raise FileRefused(_barrier_of(refusal)) from refusal


def _barrier_of(refusal: Refused) -> Barrier:
    if refusal.code == "malwareDetected":
        return MALWARE
    if refusal.status in (404, 410):
        return VANISHED
    return Barrier(
        "restricted" if refusal.status == 403 else "failed", f"Microsoft 365 refuses it ({refusal.summary})."
    )
