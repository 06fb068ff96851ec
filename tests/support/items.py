"""Items for tests that need no source."""

from connectors import Access, Item
from pipelines.extract.content import Content
from sync.model.document import Document, ExtractionResult
from sync.model.placement import Placer

ANN, BOB = "user:ann@example.com", "user:bob@example.com"


def shared_with(*readers, **options):
    return Access(grants=readers, inherits=True, **options)


def file(name, parent=None, **fields):
    """Unless they are given, its id and its version are its name."""
    usual = {"id": name, "version": name, "locator": "", "access": shared_with()}
    return Item(name=name, parent=parent, **usual | fields)


def folder(name, parent=None, **fields):
    return file(name, parent, is_folder=True, **{"version": "", "locator": name} | fields)


def renamed(item, name, **fields):
    return item.model_copy(update={"name": name, **fields})


def read(item, text="text", placer=None):
    """The document of a file at the top, once it has been read."""
    result = ExtractionResult(Content("ok", "Read.", body=text), key=f"key:{item.version}")
    return Document(item, (placer or Placer()).place(item), result)
