"""Run: python -m benchmarks [CASE...]. With no case, all run."""

import gc
import sys

from benchmarks.bench import Bench
from benchmarks.clouds import chosen_folders, latency, long_lists, unchanged, workers
from benchmarks.documents import documents
from benchmarks.freshness import freshness
from benchmarks.relevance import relevance
from benchmarks.scale import million, reconciling, resuming, starting
from benchmarks.semantic import semantic
from docferry.cli import GC_THRESHOLD
from docferry.cli.logs import configure_logs
from docferry.local.manager import LocalServices

CASES = {
    case.__name__: case
    for case in (
        documents,
        latency,
        reconciling,
        resuming,
        unchanged,
        chosen_folders,
        long_lists,
        starting,
        freshness,
        workers,
        relevance,
        semantic,
        million,
    )
}

if unknown := set(sys.argv[1:]) - CASES.keys():
    sys.exit(f"There is no case named {', '.join(unknown)}. Choose from {', '.join(CASES)}.")
gc.set_threshold(GC_THRESHOLD)  # As the command has it.
configure_logs(verbose=False, is_service=False)
services = LocalServices()
were_running = all(services.addresses().values())
try:
    bench = Bench(services)
    for case in [CASES[name] for name in sys.argv[1:] or CASES]:
        print(case.__name__, flush=True)
        for line in case(bench):
            print(f"  {line}", flush=True)
        bench.clear()
finally:
    if not were_running:
        services.down()
