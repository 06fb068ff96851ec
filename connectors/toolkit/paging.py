"""Follows a listing that a provider gives one page at a time."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from connectors.errors import SourceError

Page = TypeVar("Page")


def paginate(
    provider: str, page: Page, next_token: Callable[[Page], str | None], fetch: Callable[[str], Page]
) -> Iterator[Page]:
    """Yield `page` and all the pages after it, fetching each only when it is needed.

    A page can be short or empty, so only the lack of a next token ends the listing. A token that comes twice raises
    `SourceError`, since that listing would never end.
    """
    seen: set[int] = set()  # Hashes, since a listing can have very many tokens, and long ones.
    yield page
    while token := next_token(page):
        if hash(token) in seen:
            raise SourceError(f"{provider} keeps returning the same page of a listing. Run again later.")
        seen.add(hash(token))
        yield (page := fetch(token))
