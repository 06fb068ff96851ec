"""`docferry export` and `import`."""

import os
import sys
from collections import Counter
from pathlib import Path

from docferry.cli.commands.indexes.rebuild import check_name
from docferry.cli.progress_bar import progress_bar
from docferry.cli.terminal import counted, err, out, print_error, print_prose, safe
from docferry.config import load_config
from docferry.errors import UsageError
from docferry.wiring import Sources, open_catalog
from sync.custom.json_file import read_entries
from sync.custom.records import as_line, document_record
from sync.custom.transfer import Importer, describe_counts, is_synced, pushed_documents
from sync.store.takedowns import takedowns_of


def run_export(config_file: Path, name: str) -> bool:
    """The source need not be configured any more, since that is when its only copy is most at risk."""
    check_name(name)
    catalog = open_catalog(load_config(config_file, with_sources=False))
    if not (index := catalog.index(name)):
        raise UsageError(f"Nothing is stored for a source named {name}.")
    if is_synced(index):
        raise UsageError(f"{name} is not a custom source. Its files are in the source itself, so sync them instead.")
    counts: Counter[str] = Counter()
    takedowns = takedowns_of(catalog.state, [name])[name]
    try:
        # Identities come first, so that no import shows a document before it knows whom that denies.
        for identity in catalog.identities.scan(name):
            sys.stdout.write(as_line(vars(identity)))
            counts["identities"] += 1
        for pushed in pushed_documents(index):
            sys.stdout.write(as_line(document_record(pushed, takedowns.with_id(takedowns.covering(pushed.id, ())))))
            counts["documents"] += 1
        sys.stdout.flush()
    except OSError as error:
        print_error(f"The export is not complete, because it could not be written ({error.strerror}).")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python would try again as it exits.
        return False
    print_prose(safe(f"Exported {describe_counts(counts)} from {name}."), err)
    return True


def run_import(config_file: Path, name: str, path: Path) -> bool:
    config = load_config(config_file)
    config.select([name])
    if name not in config.custom:
        raise UsageError(f"{name} is not a custom source. Import into a source that has `type: custom`.")
    try:
        with open(sys.stdin.fileno() if str(path) == "-" else path, "rb") as file, progress_bar(name) as progress:
            store = Sources(config, [name]).custom_store(name)
            importer = Importer(store, lambda place, reason: print_error(f"{path}, {place}: {reason}"))
            importer.run(read_entries(file), progress)
    except OSError as error:
        raise UsageError(f"Cannot read {path} ({error.strerror}).") from None
    print_prose(safe(f"Imported {describe_counts(importer.counts)} into {name}."), out)
    if refused := importer.counts["refused"]:
        print_prose(safe(f"Left out {counted(refused, 'record')}. It is safe to import the file again once corrected."))
    elif not importer.counts:
        print_error(f"{path} has no records. If an export wrote it, check that the export succeeded.")
    return bool(importer.counts) and not refused
