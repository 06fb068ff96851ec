from dataclasses import dataclass

from connectors import Connector
from pipelines.extract import Extractor
from pipelines.index import SourceIndex
from pipelines.index.state import State


@dataclass(frozen=True)
class Source:
    """Everything that a job needs for one configured source."""

    name: str
    connector: Connector
    extractor: Extractor
    index: SourceIndex
    state: State
