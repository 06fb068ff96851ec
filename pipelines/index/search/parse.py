"""What a person's query asks for."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

TERM = re.compile(r'["“„＂]([^"“”„＂]+)["“”＂]|(\S+)')  # noqa: RUF001
# A cluster takes 1,024 clauses, and each word, sign, or Chinese or Japanese character can cost us 16.
WORD = re.compile(r"[^\W\u2e80-\U0003ffff]{1,30}|\S")
MAX_WORDS = 60


class QueryError(Exception):
    """The query cannot be run as it is."""


class Quoted(str):
    """Meant as it is written."""


def parse_query(query: str) -> list[str]:
    """Its words and quoted phrases. Nothing else in a query has a special meaning."""
    if len(WORD.findall(query)) > MAX_WORDS:
        raise QueryError(f"A query can have at most {MAX_WORDS} words, signs, or Chinese or Japanese characters.")
    query = unicodedata.normalize("NFC", query.encode(errors="replace").decode())
    if not (terms := [Quoted(phrase) if phrase else word for phrase, word in TERM.findall(query)]):
        raise QueryError("The query is empty. Give a word to search for.")
    return list(dict.fromkeys(terms))


def written(terms: Sequence[str]) -> str:
    return " ".join(f'"{term}"' if isinstance(term, Quoted) else term for term in terms)


def folded(text: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not "\u0300" <= letter <= "\u036f")
    return " ".join("".join(letters).casefold().split())


def _group(entries: tuple[str, ...]) -> tuple[str, ...]:
    group = tuple(dict.fromkeys(filter(None, map(str.strip, entries))))
    if len(group) < 2 or any("=>" in entry for entry in group):
        raise ValueError("should list two or more words or phrases that mean the same, such as `holiday, time off`")
    return group


_split = BeforeValidator(lambda value: re.split("[,、，]", value) if isinstance(value, str) else value)  # noqa: RUF001
Synonyms = tuple[Annotated[tuple[str, ...], _split, AfterValidator(_group)], ...]


def with_synonyms(terms: Sequence[str], synonyms: Synonyms) -> Iterator[list[str]]:
    """Each term, or each run of words that has a synonym, with what may stand in for it."""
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
