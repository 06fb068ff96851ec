"""Takes private keys out of text that is stored already."""

from pipelines.extract import private_keys
from pipelines.index import SourceIndex
from sync.store.writer import Writer


def purge_keys(index: SourceIndex, writer: Writer) -> None:
    """Pass each document that may hold a key through the writer, which cuts keys out of all that it is given."""
    index.refresh()
    suspects = index.scan_by_content(private_keys.MARKERS, private_keys.MIME_TYPES)
    writer.revise_each(suspects, with_body=True)
