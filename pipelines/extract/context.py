"""The state that all the steps share while they read one file."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ParamSpec, TypeVar

from pipelines.extract.dependencies import Dependencies
from pipelines.extract.result import ParseResult
from pipelines.extract.settings import Converter, ExtractionSettings
from pipelines.extract.text.cleaning import squeezed
from pipelines.extract.tika.pool import Tika
from pipelines.parsers import OutOfTime, sandbox

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

GRACE_SECONDS = 5  # A step that starts late gets this long, so that it still has a chance.
MAX_UNPACKED_FACTOR = 10  # An archive may unpack to this many times `max_file_size`.


@dataclass
class ExtractionContext:
    """The settings, time limit and recorded dependencies for reading one file and all its members."""

    tika: Tika
    settings: ExtractionSettings
    dependencies: Dependencies
    conditions: set[str] = field(default_factory=set)
    started_at: float = field(default_factory=time.monotonic)
    may_copy: bool = True
    """Whether the file and all its members have so far allowed their text to be copied, and needed no password."""

    @property
    def timeout(self) -> float:
        return self.settings.timeout.total_seconds()

    @property
    def seconds_left(self) -> float:
        return self.started_at + self.timeout - time.monotonic()

    @property
    def max_unpacked_size(self) -> int:
        return MAX_UNPACKED_FACTOR * self.settings.max_file_size

    @property
    def unpacked_too_large_reason(self) -> str:
        return f"It unpacks to more than {MAX_UNPACKED_FACTOR} times max_file_size. Raise that to read it."

    def mark_text_cut(self, result: ParseResult) -> None:
        """Record that the text was cut at `max_text_size`."""
        self.depend_on("max_text_size")
        limit = self.settings.max_text_size.human_readable(decimal=True)
        result.mark_truncated(f"The text was cut at max_text_size ({limit}).")

    def check_text_limit(self, result: ParseResult) -> ParseResult:
        """Mark the result of one of our parsers as cut if it reached `max_characters`, and return it."""
        if len(result.text) > self.settings.max_characters:
            self.mark_text_cut(result)
        return result

    def is_mostly_padding(self, text: str) -> bool:
        """Whether white space takes up more than half of the room for text."""
        return len(text) - len(squeezed(text)) > self.settings.max_text_size / 2

    def depend_on(self, name: str) -> None:
        """Record that the outcome depends on this setting or tool, so that the file is read again if it changes."""
        self.conditions.add(self.dependencies.condition(name))

    def can_use(self, tool: str) -> bool:
        """Whether a tool is available. The outcome then depends on the answer."""
        self.depend_on(tool)
        return self.dependencies.has(tool)

    def custom_converters(self, mime_type: str) -> list[Converter]:
        """The configuration's own converters for this type. The outcome then depends on them."""
        self.depend_on(f"converters:{mime_type}")
        return self.settings.converters_for(mime_type)

    def passwords(self) -> list[str]:
        """The configured passwords, to try on a locked file. The outcome then depends on them."""
        self.depend_on("passwords")
        self.may_copy &= not self.settings.passwords
        return [password.get_secret_value() for password in self.settings.passwords]

    def is_out_of_time(self, result: ParseResult, left_out: str) -> bool:
        """Whether `timeout` has passed. If so, the result is marked as truncated, with `left_out` in its reason."""
        if self.seconds_left <= 0:
            self.depend_on("timeout")
            result.mark_truncated(f"`timeout` ran out before {left_out}. Raise it to read more.")
        return self.seconds_left <= 0

    def sandboxed(
        self, parser: Callable[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs
    ) -> Result:
        """Run a parser in a child process, within the time that is left."""
        try:
            return sandbox.call(max(self.seconds_left, 0) + GRACE_SECONDS, parser, *arguments, **options)
        except OutOfTime:
            self.depend_on("timeout")
            raise
