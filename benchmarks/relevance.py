"""The quality of the ranking on public test collections, against one plain BM25 query in the right language."""

import json
import math
import os
import statistics
from pathlib import Path

from benchmarks.bench import PREFIX
from benchmarks.inputs import CHECKOUT

# The built-in analyzer for each collection, by the language code that ends its name. The others are in English.
ANALYZERS = {
    "ar": "arabic",
    "de": "german",
    "el": "greek",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hi": "hindi",
    "hu": "hungarian",
    "it": "italian",
    "ja": "cjk",
    "ko": "cjk",
    "nl": "dutch",
    "pt": "portuguese",
    "cs": "czech",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
    "th": "thai",
    "tr": "turkish",
    "zh": "cjk",
}
COLLECTIONS = Path(os.environ.get("DOCFERRY_RELEVANCE") or CHECKOUT.parent / "shared/relevance")
DEPTH = 10
SEMANTIC = {"semantic": {"model": "Xenova/all-MiniLM-L6-v2"}}


def relevance(bench):
    if not (collections := read_collections()):
        yield "There are no collections. Set DOCFERRY_RELEVANCE to their folder."
        return
    by_words, by_meaning = (
        {name: _score(bench, {name: one}, **more)[name] for name, one in collections.items()} for more in ({}, SEMANTIC)
    )
    mixed, mixed_by_meaning = _score(bench, collections), _score(bench, collections, **SEMANTIC)
    yield "| Collection | BM25 | docferry | Ratio | In one share | With `semantic` | Ratio | In one share |"
    yield "|---|---|---|---|---|---|---|---|"
    for name, collection in collections.items():
        baseline = _baseline(bench, name, collection)
        cells = (
            f"{alone[name]:.3f} | {alone[name] / baseline:.2f} | {together[name]:.3f}"
            for alone, together in ((by_words, mixed), (by_meaning, mixed_by_meaning))
        )
        yield f"| {name} | {baseline:.3f} | {' | '.join(cells)} |"


def read_collections():
    return {path.stem: json.loads(path.read_bytes()) for path in sorted(COLLECTIONS.glob("*.json"))}


def ndcg(ranking, relevant):
    """The normalised discounted cumulative gain of the first ten results, with binary gains."""
    gains = sum(1 / math.log2(rank + 2) for rank, id_ in enumerate(ranking[:DEPTH]) if id_ in relevant)
    return gains / sum(1 / math.log2(rank + 2) for rank in range(min(len(relevant), DEPTH)))


def _score(bench, collections, **sections):
    """Sync these collections as one folder of text files, and ask each one's questions through /api/search."""
    share = bench.work / "+".join(collections)[:200]
    ids = {}
    for name, collection in collections.items():
        for id_, text in collection["documents"].items():
            (path := share / f"{len(ids)}.txt").parent.mkdir(exist_ok=True)
            path.write_text(text, "utf-8")
            ids[f"/{path.name}"] = name, id_
    bench.first_sync(config := bench.configure({"type": "folder", "path": str(share)}, **sections))
    bench.ask("POST", "/{}/_refresh")
    search = bench.searcher(config)

    def score(name, query):
        return ndcg(
            [ids[hit["path"]] for hit in search(query["text"])["hits"]], {(name, str(id_)) for id_ in query["relevant"]}
        )

    return {name: statistics.mean(score(name, query) for query in _queries(one)) for name, one in collections.items()}


def _baseline(bench, name, collection):
    index, analyzer = f"/{PREFIX}_baseline", ANALYZERS.get(name.rpartition("-")[2], "english")
    bench.ask("DELETE", index)
    bench.ask("PUT", index, {"mappings": {"properties": {"text": {"type": "text", "analyzer": analyzer}}}})
    for id_, text in collection["documents"].items():
        bench.ask("POST", f"{index}/_doc", {"id": id_, "text": text})
    bench.ask("POST", f"{index}/_refresh")

    def score(query):
        hits = bench.ask("POST", f"{index}/_search", {"query": {"match": {"text": query["text"]}}})["hits"]["hits"]
        return ndcg([hit["_source"]["id"] for hit in hits], set(map(str, query["relevant"])))

    return statistics.mean(map(score, _queries(collection)))


def _queries(collection):
    return [query for query in collection["queries"] if query["relevant"]]
