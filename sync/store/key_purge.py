"""Takes private keys out of text that is stored already."""

from pipelines.extract import private_keys
from pipelines.index import SourceIndex
from sync.store.loader import load_in_batches
from sync.store.writer import Edit, Writer


def purge_keys(index: SourceIndex, writer: Writer) -> None:
    """Pass each document that may hold a key through the writer, which cuts keys out of all that it is given."""
    index.refresh()
    suspects = index.scan_by_content(private_keys.MARKERS, private_keys.MIME_TYPES)
    for batch in load_in_batches(index, suspects, with_body=True):
        writer.commit([Edit(item_id, stored, lambda current: current) for item_id, stored in batch.items()])
