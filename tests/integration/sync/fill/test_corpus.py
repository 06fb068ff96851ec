"""A corpus of real files, synced through each connector."""

import shutil

import pytest

from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.extract.dependencies import OCR_OF_SCANS, missing_tools
from pipelines.extract.extractor import Extractor, digest_of
from pipelines.index.schema.readers import OPERATOR
from pipelines.index.search.request import SearchRequest
from pipelines.index.search.results import search
from pipelines.index.search.scope import Scope

pytestmark = pytest.mark.xdist_group("corpus")  # They share their extractions.


@pytest.fixture(scope="module")
def extract_once():
    """A stand-in for `Extractor.extract` that extracts the same bytes only once, whichever connector brings them."""
    extract, contents = Extractor.extract, {}

    def extract_once(extractor, file, *arguments, **options):
        if (digest := digest_of(file)) not in contents:
            contents[digest] = extract(extractor, file, *arguments, **options)
        return contents[digest]

    return extract_once


def missing_programs(document):
    """The programs that docferry says it lacked for this file, and that are indeed not installed."""
    tools = missing_tools(document["extraction"]["conditions"])
    programs = {tool.removeprefix("program:") for tool in tools if tool.startswith("program:")}
    programs |= {"tesseract"} if OCR_OF_SCANS in tools else set()
    return {program for program in programs if not shutil.which(program)}


def faults_in(rig, documents, corpus):
    """Yield the name of each file that is wrong, with the phrase or field that is."""
    scope = Scope({"files": open_catalog(load_config(rig.config_file)).index("files")}, OPERATOR)
    assert documents.keys() == {f"/{name}" for name in corpus}
    for name, entry in corpus.items():
        document, is_locked = documents[f"/{name}"], entry["expect"] == "encrypted"
        for phrase in entry["phrases"]:
            request = SearchRequest(query=f'"{phrase}"', size=200, merge_copies=False)
            is_found = name in [hit.file.name for hit in search(scope, request).hits]
            assert not (is_found and is_locked)
            if not (is_found or is_locked):
                yield name, phrase
        for field in entry.keys() & {"title", "author"}:
            if document.get(field) != entry[field].strip("\0 "):
                yield name, field
        assert (document["extraction"]["status"] == "encrypted") == is_locked
        assert document["extraction"]["status"] != "pending"


@pytest.mark.proxy("tika")
def test_real_files_are_indexed_found_and_then_left_alone(rig, source, corpus, extract_once):
    for name, entry in corpus.items():
        source.write(f"/{name}", entry["path"].read_bytes())
    rig.add(source)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Extractor, "extract", extract_once)
        rig.sync()

    documents = rig.documents()
    wrong = dict(faults_in(rig, documents, corpus))
    print(f"{len(corpus) - len(wrong)} of {len(corpus)} files are right. Wrong: {wrong}")
    assert {name: fault for name, fault in wrong.items() if not missing_programs(documents[f"/{name}"])} == {}
    before = source.downloads, rig.extractions, rig.write_count
    assert rig.sync().downloaded == 0
    assert (source.downloads, rig.extractions, rig.write_count) == before
