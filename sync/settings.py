"""What any source can be told, whatever its connector."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from pipelines.settings import Settings
from sync.rules import Rules, compiled

EMAIL = r"[^@\s:]+@[^@\s:]+"
PRINCIPAL = re.compile(rf"anyone|user:{EMAIL}|group:\S.*|domain:[^@\s]+|[ug]id:(0|[1-9]\d*)")


def _principal(text: str) -> str:
    if not PRINCIPAL.fullmatch(principal := re.sub(r":\s+", ":", text.strip().lower(), count=1)):
        raise ValueError("should hold only user:EMAIL, group:ID, domain:NAME, uid:NUMBER, gid:NUMBER or anyone")
    return principal


def _pattern(text: str) -> str:
    try:
        if text.strip(" !") and "\n" not in text:
            compiled([text])
            return text
    except (ValueError, re.error):
        pass
    raise ValueError(f"has {text!r}, which is not a gitignore pattern. Separate folders with /")


_one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Principals = Annotated[frozenset[Annotated[str, AfterValidator(_principal)]], _one_or_many]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], _one_or_many]


class SourceSettings(Settings, frozen=True):
    include: Patterns = ()
    exclude: Patterns = ()
    readers: Principals | None = None
    """Set if they are fixed, and not taken from the source."""

    def rules(self) -> Rules:
        return Rules(self.include, self.exclude)
