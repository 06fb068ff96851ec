"""Parses a query as a person types it. Whatever is not valid syntax is plain text, and never an error."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import cast, get_args

from pipelines.index.search.syntax.scripts import SCRIPT_RUN
from pipelines.index.search.syntax.terms import Clause, Operator, OperatorName, Phrase, Prefix, Query, Term, Word

MAX_QUERY_LENGTH = 10_000
"""The rest of a longer query is ignored."""
MIN_PREFIX_LENGTH = 2
QUOTES = '"“”„«»'
TOKEN = re.compile(
    rf"(?P<minus>(?<!\S)-(?=[\w{QUOTES}]))?(?:(?P<operator>(?i:{'|'.join(get_args(OperatorName))})):(?=\S))?"
    rf"(?:[{QUOTES}](?P<quoted>[^{QUOTES}]+)[{QUOTES}]|(?P<bare>[^\s、。{QUOTES}]+))"
)
PUNCTUATION = ".,;:!?¿¡؟،'‘’…*/\\|<>[]{}()「」『』《》・·-–—"  # noqa: RUF001
DAY = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?")


class QueryError(Exception):
    """The query is empty."""


def parse_query(typed: str) -> Query:
    # This form turns full-width letters and signs into plain ones, which is how Japanese keyboards type operators.
    text = unicodedata.normalize("NFC", _narrow(typed[:MAX_QUERY_LENGTH].encode(errors="replace").decode()))
    if not text.strip():
        raise QueryError("The query is empty. Give a word to search for.")
    groups: list[list[Term]] = []
    excluded: list[Term] = []
    tokens, joins_last = list(TOKEN.finditer(text)), False
    for position, token in enumerate(tokens):
        if token[0] == "OR" and groups and not joins_last and position + 1 < len(tokens):
            joins_last = True
            continue
        terms = list(_terms(token))
        if token["minus"]:
            excluded += terms if len(terms) < 2 else [Word(token["bare"])]
        elif joins_last and terms:
            groups[-1] += terms if len(terms) < 2 else [Word(token["bare"])]
        else:
            groups += ([term] for term in terms)
        joins_last = False
    if not (groups or excluded):  # It has only signs. An emoji among them can still be found.
        groups = [[Word(text.strip())]]
    clauses = tuple(Clause(tuple(dict.fromkeys(group))) for group in groups)
    return Query(tuple(dict.fromkeys(clauses)), tuple(dict.fromkeys(excluded)), bool(re.search("[?¿؟]", text)), clauses)


def parse_day(text: str) -> date | None:
    """Read a day such as 2026-07-31. A month or a year stands for its first day."""
    with suppress(ValueError):
        if match := DAY.fullmatch(text):
            year, month, day = (int(part or 1) for part in match.groups())
            return date(year, month, day)
    return None


def _terms(token: re.Match[str]) -> Iterator[Term]:
    name, value = (token["operator"] or "").lower(), " ".join((token["quoted"] or token["bare"]).split())
    if name and value and (name not in ("before", "after") or parse_day(value)):
        yield Operator(cast(OperatorName, name), value)
    elif token["quoted"] and not name:
        if _has_letters(value):
            yield Phrase(value)
    elif (start := value.removesuffix("*")) != value and not name and _is_prefix(start):
        yield Prefix(start)
    else:
        runs = SCRIPT_RUN.findall(f"{token['operator']}:{value}" if name else value)
        yield from (Word(_trimmed(run)) for run in runs if _has_letters(run))


def _is_prefix(text: str) -> bool:
    return len(text) >= MIN_PREFIX_LENGTH and text[-1].isalnum() and "*" not in text


def _has_letters(text: str) -> bool:
    return any(map(str.isalnum, text))


def _trimmed(word: str) -> str:
    """Strip the sentence's punctuation from a word, but not the bracket that ends one such as 401(k)."""
    trimmed = word.strip(PUNCTUATION)
    return f"{trimmed})" if trimmed.count("(") > trimmed.count(")") and f"{trimmed})" in word else trimmed


def _narrow(text: str) -> str:
    return re.sub("[\uff00-\uffef]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
