"""The words that make a sentence a question, and those that only hold it together."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files

from pipelines.index.search.syntax.scripts import folded

_LANGUAGES = tomllib.loads(files(__package__).joinpath("function_words.toml").read_text("utf-8"))
_QUESTION_WORDS = {code: set(folded(words["questions"]).split()) for code, words in _LANGUAGES.items()}
_FUNCTION_WORDS = {
    code: _QUESTION_WORDS[code] | set(folded(words["others"]).split()) for code, words in _LANGUAGES.items()
}


def function_words(words: Sequence[str]) -> set[str]:
    """Return those of a query's words that say little by themselves."""
    return _among(words, _FUNCTION_WORDS[_language(words)])


def is_function_word(word: str) -> bool:
    """Whether it is one in any language."""
    return any(folded(word) in known for known in _FUNCTION_WORDS.values())


def has_question_word(words: Sequence[str]) -> bool:
    return bool(_among(words, _QUESTION_WORDS[_language(words)]))


def is_english(words: Sequence[str]) -> bool:
    """Whether a query's function words show it to be English. Keywords alone show no language."""
    return _language(words) == "en" and bool(function_words(words))


def _language(words: Sequence[str]) -> str:
    """Guess the language by its function words. One alone proves nothing, as "war" and "care" show in English."""
    found = {code: _among(words, known) for code, known in _FUNCTION_WORDS.items()}
    best = max(found, key=lambda code: len(found[code]))
    return best if len(found[best]) > 1 or not "".join(found[best]).isascii() else "en"


def _among(words: Sequence[str], known: set[str]) -> set[str]:
    """Capitals make an abbreviation, such as IT or WHO, unless the whole query shouts."""
    is_shouted = len(words) > 2 and all(map(str.isupper, words))
    return {word for word in words if folded(word) in known and (is_shouted or len(word) < 2 or not word.isupper())}
