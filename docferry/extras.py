"""The optional parts of the installation."""

from importlib.util import find_spec

from docferry.errors import UsageError

MODULES = {"heif": "pillow_heif", "mcp": "mcp", "semantic": "fastembed", "workers": "celery"}
"""A module that each extra brings."""


def require_extra(extra: str, needed_by: str) -> None:
    """Raise if an extra is missing, with a command that keeps those that are installed."""
    if not find_spec(MODULES[extra]):
        extras = ",".join(name for name, module in MODULES.items() if name == extra or find_spec(module))
        raise UsageError(f"{needed_by} needs docferry[{extra}]. Install it with: pipx install --force '.[{extras}]'")
