import pytest

from connectors import SourceError
from connectors.toolkit.paging import paginate


def pages(first, later, fetched=None):
    def fetch(token):
        if fetched is not None:
            fetched.append(token)
        return later[token]

    return paginate("The provider", first, lambda page: page.get("next"), fetch)


@pytest.mark.parametrize("end", [None, ""])
def test_only_the_lack_of_a_token_ends_a_listing(end):
    listing = pages({"files": [1], "next": "a"}, {"a": {"files": [], "next": "b"}, "b": {"files": [2], "next": end}})

    assert [page["files"] for page in listing] == [[1], [], [2]]


def test_a_page_is_fetched_only_when_it_is_needed():
    listing = pages({"next": "a"}, {"a": {"next": "b"}, "b": {}}, fetched := [])

    next(listing)
    assert fetched == []
    next(listing)
    assert fetched == ["a"]


@pytest.mark.parametrize("later", [{"a": {"next": "a"}}, {"a": {"next": "b"}, "b": {"next": "a"}}])
def test_a_listing_that_goes_round_in_a_circle_is_an_error(later):
    with pytest.raises(SourceError, match="The provider keeps returning the same page"):
        list(pages({"next": "a"}, later))
