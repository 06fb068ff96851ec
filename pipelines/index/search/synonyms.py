"""The `synonyms` setting, and how it widens a query."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from pipelines.index.search.parse import MAX_WORDS, WORD, Quoted, folded


def _group(entries: tuple[str, ...]) -> tuple[str, ...]:
    group = tuple(dict.fromkeys(filter(None, map(str.strip, entries))))
    if len(group) < 2 or any("=>" in entry for entry in group):
        raise ValueError("should list two or more words or phrases that mean the same, such as `holiday, time off`")
    return group


_split = BeforeValidator(lambda value: re.split("[,、，]", value) if isinstance(value, str) else value)  # noqa: RUF001
Synonyms = tuple[Annotated[tuple[str, ...], _split, AfterValidator(_group)], ...]


def with_synonyms(terms: Sequence[str], synonyms: Synonyms) -> Iterator[list[str]]:
    """Yield each term, or each run of terms that has synonyms, in a list with its synonyms.

    Synonyms are left out once they would take the query past `MAX_WORDS`.
    """
    others: dict[str, list[str]] = {}
    for group in synonyms:
        for entry in group:
            others.setdefault(folded(entry), []).extend(other for other in group if other != entry)
    room, start = MAX_WORDS - len(WORD.findall(" ".join(terms))), 0
    while start < len(terms):
        runs = (terms[start:end] for end in range(len(terms), start, -1))
        unquoted = (run for run in runs if not any(isinstance(term, Quoted) for term in run))
        run = next((run for run in unquoted if folded(" ".join(run)) in others), None)
        wordings = [" ".join(run or [terms[start]])]
        for other in others[folded(wordings[0])] if run else ():
            if (room := room - len(WORD.findall(other))) >= 0:
                wordings.append(other)
        yield wordings
        start += len(run) if run else 1
