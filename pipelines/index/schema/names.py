"""The names of our indexes and aliases. Only serving aliases have a hyphen, so `<prefix>-*` finds nothing twice."""


def serving_alias(prefix: str, source: str) -> str:
    return f"{prefix}-{source}"


def indexes_pattern(prefix: str, source: str) -> str:
    """Match each of a source's indexes, whatever its role."""
    return f"{prefix}.{source}.*"


def state_index(prefix: str) -> str:
    return f"{prefix}.state"
