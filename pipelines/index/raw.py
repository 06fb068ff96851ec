"""The type of the cluster's requests and answers. Outside `pipelines.index`, typed records take its place."""

from typing import Any

Json = dict[str, Any]
