from collections import Counter

from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.index.search import search


def test_real_files_are_indexed_found_and_then_left_alone(rig, source, corpus):
    for name, entry in corpus.items():
        source.write(f"/{name}", entry["path"].read_bytes())
    rig.add(source)

    rig.sync()

    documents = rig.documents()
    assert documents.keys() == {f"/{name}" for name in corpus}
    statuses = {path[1:]: document["extraction"]["status"] for path, document in documents.items()}
    assert "pending" not in statuses.values()
    assert all(document["extraction"]["reason"] for document in documents.values())

    catalog = open_catalog(load_config(rig.config_file))
    index = catalog.index("files")

    def finds(name, phrase):
        return name in [hit.fields["name"] for hit in search(catalog.cluster, [index], [phrase], 200, None).hits]

    texts = {name: entry["phrases"] for name, entry in corpus.items() if entry["expect"] == "text"}
    missed = [name for name, phrases in texts.items() if not all(finds(name, phrase) for phrase in phrases)]
    print(f"found {len(texts) - len(missed)} of {len(texts)}; missed {missed}; {Counter(statuses.values())}")
    assert len(texts) - len(missed) >= 100, missed
    for name, entry in corpus.items():
        if entry["expect"] == "encrypted":
            assert statuses[name] == "encrypted"
            assert not finds(name, entry["phrases"][0])

    before = source.downloads, rig.extractions, len(rig.writes)
    assert rig.sync().downloaded == 0
    assert (source.downloads, rig.extractions, len(rig.writes)) == before
