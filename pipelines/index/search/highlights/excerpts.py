"""Chooses the few sentences of a marked text that best show why it was found."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pipelines.index.search.highlights.snippet import Snippet

SENTENCE_END = re.compile(r"""[.!?؟۔।]["')\]”’»]* (?![a-z])|[。！？]""")  # noqa: RUF001
STEM_LENGTH = 5
"""Matches that share so many first letters count as forms of one word."""
MAX_PLACES_OF_A_WORD = 200
REPEAT_WEIGHT = 0.25
"""What a word is still worth once an earlier excerpt shows it."""
MAX_WORD_LENGTH = 30
"""A longer run of letters, as Chinese and Thai have them, may be cut anywhere."""

Span = tuple[int, int]


class _Candidate(NamedTuple):
    excerpt: Snippet
    stems: list[str]


def best_excerpts(text: Snippet, length: int, count: int) -> list[Snippet]:
    """Return excerpts of about this length, best first. The best has the most different words, and the rarest."""
    if not text.matches:
        return [text.between(0, length + MAX_WORD_LENGTH)]
    places = defaultdict[str, list[Span]](list)
    for stem, match in zip(_stems(text), text.matches, strict=True):
        places[stem].append(match)
    weights = defaultdict(float, {stem: 1 + 1 / len(matches) for stem, matches in places.items()})
    wanted = sorted(match for matches in places.values() for match in matches[:MAX_PLACES_OF_A_WORD])
    candidates = [_Candidate(one, sorted(set(_stems(one)))) for one in _excerpts(text, wanted, length)]
    chosen: list[Snippet] = []
    while candidates and len(chosen) < count:
        best = max(candidates, key=lambda one: sum(weights[stem] for stem in one.stems))
        candidates.remove(best)
        chosen.append(best.excerpt)
        for stem in best.stems:
            weights[stem] *= REPEAT_WEIGHT
    return chosen


def _stems(snippet: Snippet) -> list[str]:
    return [word[:STEM_LENGTH].casefold() for word in snippet.marked_texts()]


def _excerpts(text: Snippet, wanted: list[Span], length: int) -> Iterator[Snippet]:
    """Yield excerpts that together have all these matches, and do not overlap."""
    end = 0
    for first, last in wanted:
        if first >= end:
            match = first, min(last, first + length)  # Adjacent matches are one, so it can be very long.
            start = _start(text.text, match, end, length)
            end = _end(text, match, start + length)
            yield text.between(start, end)


def _start(text: str, match: Span, earliest: int, length: int) -> int:
    """Begin with the match's sentence if that fits, or leaves room after the match. Else begin a few words before."""
    first, last = match
    if earliest < first and text[earliest] == " ":
        earliest += 1
    stops = SENTENCE_END.finditer(text, max(earliest, first - length), first + 1)
    sentence = max((stop.end() for stop in stops if stop.end() <= first), default=earliest)
    fits = len(text) <= sentence + length or SENTENCE_END.search(text, last, sentence + length + 1)
    if fits or first - sentence <= length // 2:
        return sentence
    lead = first - length // 3
    space = text.find(" ", lead, min(lead + MAX_WORD_LENGTH, first))
    return lead if space < 0 else space + 1


def _end(marked: Snippet, match: Span, limit: int) -> int:
    """End with the last sentence that fits, or else the last word. A later match is left whole for the next excerpt."""
    text, last = marked.text, match[1]
    if limit >= len(text):
        return len(text)
    # The pattern looks at a space and a letter beyond the end of a sentence.
    stops = [stop.start() + len(stop[0].rstrip()) for stop in SENTENCE_END.finditer(text, last, limit + 2)]
    if stops := [stop for stop in stops if stop <= limit]:
        return stops[-1]
    space = text.rfind(" ", max(last, limit - MAX_WORD_LENGTH), limit + 1)
    end = limit if space < 0 else space
    for start, _ in marked.matches_within(end, end):
        end = start - (text[start - 1] == " ")
    return max(end, last)
