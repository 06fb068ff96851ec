"""The things that a query can ask for."""

from dataclasses import dataclass, field
from typing import Literal

OperatorName = Literal["type", "source", "owner", "title", "in", "before", "after"]


@dataclass(frozen=True)
class Word:
    """A word in any of its forms. A synonym may be several words, which must then stand together."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Phrase:
    """Words exactly as they are written, and in that order."""

    text: str

    def __str__(self) -> str:
        return f'"{self.text}"'


@dataclass(frozen=True)
class Prefix:
    """Any word that starts with this text."""

    text: str

    def __str__(self) -> str:
        return f"{self.text}*"


@dataclass(frozen=True)
class Operator:
    """A condition on one of a file's fields, such as `type:pdf`."""

    name: OperatorName
    text: str

    def __str__(self) -> str:
        return f'{self.name}:"{self.text}"' if " " in self.text else f"{self.name}:{self.text}"


Term = Word | Phrase | Prefix | Operator


@dataclass(frozen=True)
class Clause:
    """One thing that a file should have. Any one of the terms will do."""

    terms: tuple[Term, ...]
    """Those that were typed, joined by OR."""
    synonyms: tuple[Word, ...] = ()

    @property
    def alternatives(self) -> tuple[Term, ...]:
        return (*self.terms, *self.synonyms)

    @property
    def word(self) -> str | None:
        """The text of a clause that was typed as one plain word."""
        return self.terms[0].text if len(self.terms) == 1 and isinstance(self.terms[0], Word) else None

    @property
    def is_filter(self) -> bool:
        return all(isinstance(term, Operator) for term in self.terms)

    def __str__(self) -> str:
        return " OR ".join(map(str, self.terms))


@dataclass(frozen=True)
class Query:
    clauses: tuple[Clause, ...] = ()
    excluded: tuple[Term, ...] = ()
    has_question_mark: bool = False
    as_typed: tuple[Clause, ...] = field(default=(), compare=False)
    """The clauses with their repeats, without which a sentence would not read as one."""

    @property
    def text_clauses(self) -> list[Clause]:
        return [clause for clause in self.clauses if not clause.is_filter]

    def __str__(self) -> str:
        return " ".join([*map(str, self.clauses), *(f"-{term}" for term in self.excluded)])
