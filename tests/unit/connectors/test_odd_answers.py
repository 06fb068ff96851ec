"""Answers that are valid HTTP, but not what the provider's specification promises."""

from dataclasses import replace

import pytest

from connectors import SourceError
from connectors.contract import by_path
from tests.support.rig import connect
from tests.support.server import Reply, garbled


@pytest.fixture(autouse=True)
def files(cloud):
    for number in range(6):
        cloud.write(f"/{number}/a.txt", b"text")


@pytest.mark.parametrize("fault", [garbled, Reply(200, {})], ids=["cut", "empty"])
def test_a_garbled_listing_is_an_error_and_not_an_empty_source(cloud, fault):
    cloud.fail(cloud.is_listing, fault)

    with pytest.raises(SourceError, match="proxy"):
        list(connect(cloud).scan())


def test_a_page_that_leads_back_to_itself_ends_the_listing(cloud):
    pages = []

    def the_first_page(request, answer):
        pages.append(pages[0] if pages else answer())
        return replace(pages[0])

    cloud.fail(cloud.is_listing, the_first_page)

    with pytest.raises(SourceError, match="same page"):
        list(connect(cloud).scan())


def test_half_a_surrogate_pair_in_a_name_is_spelt_out(cloud):
    cloud.write("/odd \ud83d/a \udc00.txt", b"text")

    assert "/odd \\ud83d/a \\udc00.txt" in by_path(connect(cloud).scan())


@pytest.mark.parametrize("cloud", ["drive"], indirect=True)
def test_a_file_with_no_type_is_listed_with_the_rest(cloud):
    cloud.create("/odd.txt", b"text", mimeType=None)

    assert len(by_path(connect(cloud).scan())) == 13


@pytest.mark.parametrize("reply", [Reply(200, b"<html>Sign in</html>"), Reply(200, {"ok": True})])
def test_another_service_at_the_endpoint_is_named(cloud, reply):
    cloud.fail(lambda request: request.path != "/token", reply)

    with pytest.raises(SourceError, match="`endpoint`"):
        list(connect(cloud).scan())
