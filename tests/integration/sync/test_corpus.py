import shutil

import pytest

from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.extract.steps.convert import BUILT_IN
from pipelines.index.scope import Scope
from pipelines.index.search import search

HAS_EVERY_PROGRAM = all(map(shutil.which, ["tesseract", *(row.command[0] for row in BUILT_IN)]))


def faults_in(rig, corpus):
    catalog = open_catalog(load_config(rig.config_file))
    index, documents = catalog.index("files"), rig.documents()
    assert documents.keys() == {f"/{name}" for name in corpus}
    for name, entry in corpus.items():
        document, is_locked = documents[f"/{name}"], entry["expect"] == "encrypted"
        for phrase in entry["phrases"]:
            is_found = name in [
                hit.fields["name"] for hit in search(Scope(catalog.cluster, [index]), [phrase], 200).hits
            ]
            assert not (is_found and is_locked)
            if not (is_found or is_locked):
                yield name, phrase
        for field in entry.keys() & {"title", "author"}:
            if document.get(field) != entry[field].strip("\0 "):
                yield name, field
        assert (document["extraction"]["status"] == "encrypted") == is_locked
        assert document["extraction"]["status"] != "pending"


def test_real_files_are_indexed_found_and_then_left_alone(rig, source, corpus):
    for name, entry in corpus.items():
        source.write(f"/{name}", entry["path"].read_bytes())
    rig.add(source)

    rig.sync()

    wrong = dict(faults_in(rig, corpus))
    print(f"{len(corpus) - len(wrong)} of {len(corpus)} files are right. Wrong: {wrong}")
    assert len(wrong) <= (0 if HAS_EVERY_PROGRAM else 15), wrong
    before = source.downloads, rig.extractions, len(rig.writes)
    assert rig.sync().downloaded == 0
    assert (source.downloads, rig.extractions, len(rig.writes)) == before


@pytest.mark.parametrize("suffix", [".docx", ".xls", ".xlsx", ".pptx", ".pdf", ".7z", ".accdb", ".doc"])
def test_the_published_passwords_open_the_locked_files(extract, corpus, suffix):
    (entry,) = (entry for name, entry in corpus.items() if entry["expect"] == "encrypted" and name.endswith(suffix))

    content = extract(entry["path"].read_bytes(), passwords=["david", "pdfpassword", "Tika", "tika"])

    assert entry["phrases"][0].lower() in (content.body or "").lower()
