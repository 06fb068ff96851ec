"""A piece of text with the matching words marked."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

# Stored text holds no control characters, so it cannot forge these. The cluster would trim lower ones off.
MATCH_START, MATCH_END = "\x91", "\x92"
ELLIPSIS = "…"


@dataclass(frozen=True)
class Snippet:
    text: str
    matches: list[tuple[int, int]]
    """The start and end offset of each match, in order."""

    @classmethod
    def from_marked(cls, marked: str) -> Self:
        pieces = re.split(f"[{MATCH_START}{MATCH_END}]", marked.replace(MATCH_END + MATCH_START, ""))
        edges = list(accumulate(map(len, pieces)))
        return cls("".join(pieces), list(zip(edges[::2], edges[1::2], strict=False)))

    @classmethod
    def from_parts(cls, text: str, parts: Iterable[str]) -> Self:
        """Mark each place where the text has one of these parts, in any case."""
        pattern = "|".join(map(re.escape, sorted(parts, key=len, reverse=True)))
        return cls(text, [found.span() for found in re.finditer(pattern, text, re.IGNORECASE) if found[0]])

    def pieces(self) -> list[tuple[str, bool]]:
        """Split the text at the matches, and tell of each piece whether it is one."""
        edges = [0, *(edge for match in self.matches for edge in match), len(self.text)]
        return [(self.text[edges[n] : edges[n + 1]], n % 2 == 1) for n in range(len(edges) - 1)]

    def marked_texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.matches]

    def matches_within(self, start: int, end: int) -> list[tuple[int, int]]:
        """Return the matches that end after one offset and begin before another."""
        first = bisect_right(self.matches, start, key=lambda match: match[1])
        return self.matches[first : bisect_left(self.matches, end, key=lambda match: match[0])]

    def between(self, start: int, end: int) -> Self:
        """Return the part between two offsets."""
        inside = [(max(a, start) - start, min(b, end) - start) for a, b in self.matches_within(start, end)]
        return replace(self, text=self.text[start:end], matches=inside)

    def shortened(self, length: int) -> Self:
        """Cut it to about this length, between words where it has any, and so that its first match stays."""
        if len(text := self.text) <= length:
            return self
        first, first_end = self.matches[0] if self.matches else (0, 0)
        start = min(max(first - length // 3, 0), len(text) - length)
        end = start + length
        if start:
            start = text.find(" ", start, first) + 1 or start
        if end < len(text) and (space := text.rfind(" ", max(first_end, end - length // 3), end + 1)) > 0:
            end = space
        part, lead = self.between(start, end), ELLIPSIS * (start > 0)
        matches = [(a + len(lead), b + len(lead)) for a, b in part.matches]
        return replace(self, text=lead + part.text + ELLIPSIS * (end < len(text)), matches=matches)
