"""`docferry kibana export`: prints Kibana's saved objects."""

import sys
from pathlib import Path

from docferry.config import Config, load_config
from pipelines.index.kibana import as_ndjson, saved_objects


def run(config_file: Path | None) -> None:
    config = load_config(config_file, with_sources=False) if config_file else Config()
    sys.stdout.write(as_ndjson(saved_objects(config.elasticsearch.index_prefix)))
