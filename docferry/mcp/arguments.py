"""The tools' arguments. A language model sends null or "" for what it leaves out, and a number for a text."""

from collections.abc import Collection
from datetime import date
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BeforeValidator, Field
from pydantic_core import PydanticUseDefault


def _unless_empty(value: object) -> object:
    if value is None or value == "":
        raise PydanticUseDefault
    return value


def _day_of(value: object) -> object:
    return value.partition("T")[0] if isinstance(value, str) else value


lenient = BeforeValidator(_unless_empty)
Text = Annotated[str, Field(coerce_numbers_to_str=True)]
Day = Annotated[date, BeforeValidator(_day_of)]


def refuse_unknown(context: Context[Any, Any], known: Collection[str]) -> None:
    """The SDK drops an argument that it does not know, and a filter that is dropped gives wrong results."""
    given = (context.request_context.params or {}).get("arguments") or {}
    if unknown := sorted(given.keys() - set(known)):
        raise ToolError(f"There is no argument {unknown[0]}. This tool takes {', '.join(known)}.")
