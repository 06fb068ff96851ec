"""Splits a text into the passages that are embedded, and groups those into sections.

A passage is one sentence, or one item of a list, if it can be. A model gives one vector for all that it reads, so a
single fact is drowned out in a longer passage. A section's vector is the mean of its passages', and stands for their
common subject.
"""

import math
import re
from collections.abc import Sequence
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from pipelines.embed.settings import MAX_PASSAGE_LENGTH

MAX_SENTENCE_LENGTH = 400
SECTION_LENGTH = 1000
MIN_SHARE_OF_LETTERS = 1 / 3
SENTENCE_END = r"(?:[.!?\u061f\u0964][\"'\u201d\u2019)]?(?=\s)|[\u3002\uff01\uff1f]|(?=\n)|\Z)"

Span = tuple[int, int]


class Text(NamedTuple):
    body: str
    line_starts: Sequence[int] = ()
    """Where its lines began, before the ingest pipeline joined them."""


class Passages(NamedTuple):
    spans: list[Span]
    is_truncated: bool
    """The text goes on after the last passage."""


def split(source: Text, min_length: int, max_passages: int) -> Passages:
    """A text with too many sentences gets longer passages, and only one that is too long even for those is cut.

    A passage that repeats an earlier one is left out, as is one that is mostly numbers.
    """
    text = _with_line_ends(source)
    shortest = min(max(min_length, math.ceil(len(text) / max_passages)), MAX_PASSAGE_LENGTH // 2)
    longest = max(MAX_SENTENCE_LENGTH, 2 * shortest)
    by_sentence = f".{{{shortest - 1},{longest - 3}}}?{SENTENCE_END}"
    by_word = f".{{{longest // 2},{longest - 1}}}(?=\\s)"
    found = re.finditer(f"\\S(?:{by_sentence}|{by_word}|.{{0,{longest - 1}}})", text, re.DOTALL)
    first_spans: dict[str, Span] = {}
    distinct = (one.span() for one in found if first_spans.setdefault(one[0], one.span()) == one.span())
    spans = list(islice((span for span in distinct if _is_prose(text[slice(*span)])), max_passages + 1))
    return Passages(spans[:max_passages], len(spans) > max_passages)


def sections(spans: list[Span]) -> list[list[int]]:
    """Return the numbers of the passages in each section that has more than one. Sections are about equally long."""
    length = spans[-1][1] if spans else 0
    count = max(round(length / SECTION_LENGTH), 1)
    groups = (list(group) for _, group in groupby(range(len(spans)), lambda n: sum(spans[n]) * count // (2 * length)))
    return [group for group in groups if len(group) > 1]


def _with_line_ends(text: Text) -> str:
    """Return the body with a line break only where one seems to end a thought, and not where a line was wrapped."""
    body = text.body
    starts = [start for start in text.line_starts if 0 < start < len(body) and body[start - 1] == " "]
    broken = "\n".join(body[start : end - 1] for start, end in pairwise([0, *starts, len(body) + 1]))
    return re.sub(r"\n(?=([^\W\d]))", lambda found: "\n" if found[1].isupper() else " ", broken)


def _is_prose(passage: str) -> bool:
    return sum(map(str.isalpha, passage)) >= MIN_SHARE_OF_LETTERS * len(passage)
