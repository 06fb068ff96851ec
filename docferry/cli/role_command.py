from pathlib import Path

from docferry.cli.terminal import print_json
from docferry.config import load_config
from docferry.wiring import principals_of
from pipelines.index.readers import role


def run(config_file: Path, email: str) -> None:
    config = load_config(config_file)
    print_json(role(config.elasticsearch.index_prefix, principals_of(config, email)))
