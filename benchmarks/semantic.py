"""What search by meaning costs: the rate of embedding, the index's growth, a folder's renaming and a query's time."""

import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks import inputs
from benchmarks.bench import PREFIX
from benchmarks.relevance import SEMANTIC, read_collections
from pipelines.embed.local import ONNX_FILES, LocalModel
from pipelines.embed.settings import SemanticSettings

SETTINGS = SemanticSettings(**SEMANTIC["semantic"])
PDFS = 40
QUERIES = 100
BARE_BATCH = 32
RETENTION_SECONDS = 35
"""For so long the node keeps a copy of each write for replicas, which a merge would not drop."""


def semantic(bench):
    if not (cranfield := read_collections().get("cranfield")):
        yield "The Cranfield collection is absent. Set DOCFERRY_RELEVANCE to its folder."
        return
    (abstracts := bench.work / "abstracts/a").mkdir(parents=True)
    for id_, text in cranfield["documents"].items():
        (abstracts / f"{id_}.txt").write_text(text, "utf-8")
    (manuals := bench.work / "manuals/a").mkdir(parents=True)
    for path in sorted(inputs.documents().glob("*.pdf"))[:PDFS]:
        shutil.copy(path, manuals)
    questions = [query["text"] for query in cranfield["queries"][:QUERIES]]
    for folder in (abstracts, manuals):
        yield f"{folder.parent.name}:"
        yield from _costs(bench, folder, questions)


def _costs(bench, folder, questions):
    source = {"type": "folder", "path": str(folder.parent)}
    figures = []
    for sections in ({}, SEMANTIC):
        config = bench.configure(source, **sections)
        first = min((bench.first_sync(config) for _ in range(2)), key=lambda run: run.seconds)
        size, query = _megabytes(bench), _milliseconds(bench.searcher(config), questions)
        folder = folder.rename(folder.with_name(f"{folder.name}a"))
        figures.append((first, size, query, bench.sync(config)))
    for name, (first, size, query, renaming) in zip(("words", "meaning"), figures, strict=True):
        yield f"  {name}: first sync {first}. Index {size:.1f} MB"
        yield f"    a query {query[0]:.0f} ms, and {query[1]:.0f} ms at the 95th percentile. Renaming {renaming}"
    passages, added = _passages(bench), figures[1][0].seconds - figures[0][0].seconds
    ours, bare = len(passages) / added, _bare_rates(passages)
    yield f"  {len(passages):,} passages at {ours:.0f} a second"
    yield from (f"    {ours / rate:.2f} of the bare runtime's {rate:.0f}, {how}" for how, rate in bare.items())


def _megabytes(bench):
    bench.ask("POST", "/{}/_flush")
    time.sleep(RETENTION_SECONDS)
    for step in ("_flush", "_refresh", "_forcemerge?max_num_segments=1", "_refresh", "_flush"):
        bench.ask("POST", f"/{{}}/{step}")
    (index,) = bench.ask("GET", "/{}/_segments")["indices"].values()
    return sum(segment["size_in_bytes"] for segment in index["shards"]["0"][0]["segments"].values()) / 1e6


def _milliseconds(search, questions):
    def timed(question):
        began = time.monotonic()
        search(question)
        return 1000 * (time.monotonic() - began)

    times = [timed(question) for question in questions * 3][-len(questions) :]
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


def _passages(bench):
    hits = bench.ask("GET", f"/{PREFIX}_files/_search?size=10000&_source=body,sync.embedding.spans")["hits"]["hits"]
    spans = {one["body"]: one["sync"]["embedding"]["spans"] for hit in hits if "body" in (one := hit["_source"])}
    return [text[start:end] for text in spans for start, end in spans[text]]


def _bare_rates(passages):
    """Passages a second through the tokenizer and ONNX Runtime alone: as they are usually run, and at their best."""
    import onnxruntime
    from fastembed.common.preprocessor_utils import load_tokenizer

    folder = LocalModel(SETTINGS).folder()
    tokenizer, _ = load_tokenizer(folder)
    ordered = sorted(passages, key=len)

    def rate(batch_size, threads, sessions):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(str(folder / ONNX_FILES[0]), options)

        def run(start):
            encoded = tokenizer.encode_batch(ordered[start : start + batch_size])
            ids, mask = (
                np.array([getattr(one, name) for one in encoded], np.int64) for name in ("ids", "attention_mask")
            )
            session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})

        began = time.monotonic()
        with ThreadPoolExecutor(sessions) as pool:
            list(pool.map(run, range(0, len(ordered), batch_size)))
        return len(ordered) / (time.monotonic() - began)

    return {
        f"in sorted batches of {BARE_BATCH} with its default threads": rate(BARE_BATCH, 0, 1),
        "in sorted batches of 8 with a thread for each core": rate(8, 1, LocalModel(SETTINGS).concurrency),
    }
