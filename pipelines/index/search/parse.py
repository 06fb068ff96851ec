"""Splits a query, as a person types it, into words and phrases."""

import re
import unicodedata
from collections.abc import Sequence

TERM = re.compile(r'["“„＂]([^"“”„＂]+)["“”＂]|(\S+)')  # noqa: RUF001
# A cluster takes 1,024 clauses, and each word, sign, or Chinese or Japanese character can cost us 16.
WORD = re.compile(r"[^\W\u2e80-\U0003ffff]{1,30}|\S")
MAX_WORDS = 60


class QueryError(Exception):
    """The query cannot be run as it is."""


class Quoted(str):
    """A phrase that was in quotes, and so gets no synonyms."""


def parse_query(query: str) -> list[str]:
    """Return the query's distinct words and quoted phrases. Nothing else in it has a special meaning."""
    if len(WORD.findall(query)) > MAX_WORDS:
        raise QueryError(
            f"A query can have at most {MAX_WORDS} words. Each punctuation mark, "
            "and each Chinese or Japanese character, counts as a word."
        )
    query = unicodedata.normalize("NFC", query.encode(errors="replace").decode())
    if not (terms := [Quoted(phrase) if phrase else word for phrase, word in TERM.findall(query)]):
        raise QueryError("The query is empty. Give a word to search for.")
    return list(dict.fromkeys(terms))


def format_query(terms: Sequence[str]) -> str:
    """Write terms as a person would type them."""
    return " ".join(f'"{term}"' if isinstance(term, Quoted) else term for term in terms)


def folded(text: str) -> str:
    """Remove differences of case, accents, width and spacing, for comparing words."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not "\u0300" <= letter <= "\u036f")
    return " ".join("".join(letters).casefold().split())
