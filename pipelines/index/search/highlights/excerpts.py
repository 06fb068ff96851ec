"""Chooses the few sentences of a marked text that best show why it was found."""

import re
from collections import defaultdict
from collections.abc import Iterator

from pipelines.index.search.highlights.snippet import Snippet

SENTENCE_END = re.compile(r"""[.!?]["')\]”’»]* (?![a-z])|[。！？]""")  # noqa: RUF001
STEM_LENGTH = 5
"""Matches that share so many first letters count as forms of one word."""
MAX_PLACES_OF_A_WORD = 200
REPEAT_WEIGHT = 0.25
"""What a word is still worth once an earlier excerpt shows it."""


def best_excerpts(text: Snippet, length: int, count: int) -> list[Snippet]:
    """Return excerpts of about this length, best first. The best has the most different words, and the rarest."""
    if not text.matches:
        return [text]
    places = defaultdict[str, list[tuple[int, int]]](list)
    for stem, match in zip(_stems(text), text.matches, strict=True):
        places[stem].append(match)
    weights = {stem: 1 + 1 / len(matches) for stem, matches in places.items()}
    wanted = sorted(match for matches in places.values() for match in matches[:MAX_PLACES_OF_A_WORD])
    candidates = [(one, sorted(set(_stems(one)))) for one in _excerpts(text, wanted, length)]
    chosen: list[Snippet] = []
    while candidates and len(chosen) < count:
        candidates.remove(best := max(candidates, key=lambda one: sum(weights[stem] for stem in one[1])))
        chosen.append(best[0])
        weights |= {stem: weights[stem] * REPEAT_WEIGHT for stem in best[1]}
    return chosen


def _stems(snippet: Snippet) -> list[str]:
    return [word[:STEM_LENGTH].casefold() for word in snippet.marked_texts()]


def _excerpts(text: Snippet, wanted: list[tuple[int, int]], length: int) -> Iterator[Snippet]:
    """Yield excerpts that together have all these matches, and do not overlap."""
    end = 0
    for match in wanted:
        if match[0] >= end:
            start = _start(text.text, match, end, length)
            end = _end(text.text, match, start + length)
            yield text.between(start, end)


def _start(text: str, match: tuple[int, int], earliest: int, length: int) -> int:
    """Begin with the match's sentence if that fits, or leaves room after the match. Else begin a few words before."""
    first, last = match
    earliest += text.startswith(" ", earliest)
    stops = SENTENCE_END.finditer(text, max(earliest, first - length), first + 1)
    sentence = max((stop.end() for stop in stops if stop.end() <= first), default=earliest)
    fits = len(text) <= sentence + length or SENTENCE_END.search(text, last, sentence + length + 1)
    if fits or first - sentence <= length // 2:
        return sentence
    return text.find(" ", lead := first - length // 3, first) + 1 or lead


def _end(text: str, match: tuple[int, int], limit: int) -> int:
    """End with the last sentence that fits, or else the last word."""
    if limit >= len(text):
        return len(text)
    stops = [stop.start() + len(stop[0].rstrip()) for stop in SENTENCE_END.finditer(text, match[1], limit + len(" x"))]
    if stops := [stop for stop in stops if stop <= limit]:
        return stops[-1]
    space = text.rfind(" ", match[1], limit + 1)
    return space if space > 0 else max(limit, match[1])
