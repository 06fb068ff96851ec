"""A first sync of real documents, against Tika alone."""

from concurrent.futures import ThreadPoolExecutor

import requests

from benchmarks import inputs
from benchmarks.bench import median_of
from pipelines.extract.tika.pool import WITHOUT_OCR

ENGINES = ("pdfium", "tika")


def documents(bench):
    folder, session = inputs.documents(), requests.Session()
    files, session.trust_env = sorted(folder.iterdir()), False

    def send(path):
        session.put(f"{bench.urls['tika']}/rmeta/text", path.read_bytes(), headers=WITHOUT_OCR)

    def tika_alone():
        with bench.timed() as run, ThreadPoolExecutor(3) as threads:
            list(threads.map(send, files))
        return run

    def with_engine(engine):
        config = bench.configure({"type": "folder", "path": str(folder)}, extraction={"pdf_engine": engine})
        return bench.first_sync(config, len(files))

    for _ in range(2):  # To warm both servers.
        with_engine("tika")
    baseline, *syncs = median_of(tika_alone, *(lambda engine=engine: with_engine(engine) for engine in ENGINES))
    yield f"{len(files):,} files, {sum(path.stat().st_size for path in files) / 1e6:.0f} MB. Tika alone: {baseline}"
    for engine, run in zip(ENGINES, syncs, strict=True):
        yield f"pdf_engine {engine}: {run.seconds / baseline.seconds:.2f} times that. {run}"
