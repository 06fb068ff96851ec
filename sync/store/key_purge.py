"""Takes private keys out of text that is stored already."""

from pipelines.extract import private_keys
from pipelines.index import SourceIndex
from sync.store.writer import Edit, Writer, stored_in_batches


def purge_keys(index: SourceIndex, writer: Writer) -> None:
    """The writer screens every document that it is given, and writes those that this changes."""
    index.refresh()
    suspects = index.with_phrase_or_type(private_keys.MARKERS, private_keys.MIME_TYPES)
    for stored in stored_in_batches(index, suspects, with_body=True):
        writer.commit([Edit(id_, document, lambda current: current) for id_, document in stored.items()])
