"""`docferry extract`: shows the document that a local file would give."""

from dataclasses import replace
from pathlib import Path

from connectors import Context
from connectors.folder import FolderConnector, FolderSettings
from docferry.cli.terminal import out, print_json, print_table, safe
from docferry.config import Config, load_config
from docferry.errors import UsageError
from docferry.wiring import open_tika
from pipelines.extract.extractor import Extractor, chunks_of
from pipelines.extract.private_keys import without_keys
from pipelines.extract.properties import COMMON
from pipelines.index.schema import ingest
from sync.model.codec import encode
from sync.model.document import Document, ExtractionResult
from sync.model.placement import Placement, Placer

SHOWN = ("name", "mime_type", "size", *COMMON)


def run(config_file: Path | None, file: Path, *, as_json: bool) -> None:
    config = load_config(config_file, with_sources=False) if config_file else Config()
    try:
        path = file.resolve(strict=True)
        if not path.is_file():
            raise UsageError(f"{file} is not a file. To try a whole folder, run `docferry demo FOLDER`.")
        with path.open("rb") as data:
            item = FolderConnector(FolderSettings(path=path.parent), Context()).describe(path.name)
            extractor = Extractor(open_tika(config), config.extraction)
            if not (content := extractor.without_reading(item.size)):
                extractor.tika.wait_until_ready()
                is_whole = not extractor.is_too_large(item.size)
                content = extractor.extract(data) if is_whole else extractor.extract_beginning(chunks_of(data))
    except OSError as error:
        raise UsageError(f"Cannot read {file} ({error.strerror}).") from error

    content = without_keys(content)
    document = encode(Document(item, Placer().place(item) or Placement(), ExtractionResult(content)), "local")
    document = replace(document, body=content.body and ingest.preview(content.body))
    fields = document.public_fields()
    if as_json:
        print_json(fields)
        return
    rows = [(name, str(fields[name])) for name in SHOWN if name in fields]
    rows += [(f"fields.{name}", str(value)) for name, value in (document.fields or {}).items()]
    rows += [("thumbnail", f"{len(content.thumbnail):,} bytes")] if content.thumbnail else []
    print_table(["Field", "Value"], [*rows, ("status", content.status), ("reason", content.reason)])
    if others := [(name, "; ".join(values)[:200]) for name, values in content.properties.items() if name not in COMMON]:
        out.print()
        print_table(["Property", "Value"], sorted(others))
    if content.body:
        out.print()
        out.print(safe(document.body), soft_wrap=True)
