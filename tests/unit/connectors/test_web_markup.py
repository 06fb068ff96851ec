"""What is kept of a page, and how addresses are spelt."""

import pytest

from connectors.web import WebSettings
from connectors.web.parsers import markup

URLS = WebSettings(start_urls="https://intranet/", ignore_parameters="sort").urls()


def words(html, content_type="text/html"):
    return markup.read(html if isinstance(html, bytes) else html.encode(), content_type).text.split()


@pytest.mark.parametrize(
    "html",
    [
        "a <!--googleoff: index--> x <b>x</b> x <!--googleon: index--> b",
        "<div>a <!-- GoogleOff:all --> x</div> x <p>x <!--googleon: all--></p> b",
        "<!--googleoff: index--><html><body>x <!--googleon: index--> a b",
        "a <!--googleoff: all--> x <!--googleon: anchor--> x <!--googleon: all--> b <!--googleoff: index--> x",
        "a <!--googleoff: anchor--> b",
        "<nav>x <nav>x</nav> x</nav> a <div role=navigation>x</div><script>x</script> b <style>x</style>",
        "<div><nav>x</div> a b",
        "<html><body>a</body></html><p>b",
        "<nav><div></nav>a b",
        "a<nav>x</nav>b",
        "<div>" * 1000 + "a b",
    ],
)
def test_navigation_and_switched_off_text_are_left_out(html):
    assert words(html) == ["a", "b"]


def test_links_in_what_is_left_out_are_followed():
    page = markup.read(b"<nav><a href=a></nav><!--googleoff: all--><a href=b><img alt=secret>", "text/html")

    assert (page.links, b"secret" in page.cleaned) == (["a", "b"], False)


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("Grüße".encode("cp1252"), "text/html; charset=ISO-8859-1"),
        ("<meta charset=koi8-r>Grüße".encode(), "text/html; charset=utf-8"),
        ("<meta charset=windows-1252>Grüße".encode("cp1252"), "text/html"),
        ("Grüße".encode("cp1252"), "text/html"),
        ("Grüße".encode(), "text/html"),
        ("Grüße".encode("utf-16"), "text/html"),
        ('<?xml version="1.0" encoding="UTF-8"?><html><body>Grüße'.encode(), "application/xhtml+xml"),
    ],
)
def test_a_page_is_read_in_its_character_set(body, content_type):
    assert words(markup.read(body, content_type).cleaned) == ["Grüße"]


@pytest.mark.parametrize(
    "body",
    [b"", b"  ", b"<!-- -->", b"\x00\x01<p \x02=\x03 alt='\x04'>\x05", b"<html role=navigation>", b"<a:b c:d=e>"],
)
def test_a_page_with_nothing_in_it_is_no_error(body):
    assert markup.read(body, "text/html").cleaned.isascii()


@pytest.mark.parametrize(
    ("header", "is_for_us"),
    [("noindex", True), ("NONE", True), ("googlebot: nofollow, noindex", False), ("docferry: nofollow, noindex", True)],
)
def test_an_instruction_for_another_crawler_is_ignored(header, is_for_us):
    assert ("noindex" in markup.directives_in(header)) is is_for_us


@pytest.mark.parametrize(
    ("link", "url"),
    [
        (" ../a b.html#top\n", "https://intranet/a%20b.html"),
        ("HTTPS://INTRANET:443/%7Ea/%2e%2e/ü", "https://intranet/%C3%BC"),
        ("http://intranet/old", "https://intranet/old"),
        ("..\\win\\a.doc", "https://intranet/win/a.doc"),
        ("a;jsessionid=1?b=2&PHPSESSID=3&sort=up&a", "https://intranet/dir/a?b=2&a"),
        ("https://user:secret@intranet/{path}", "https://intranet/%7Bpath%7D"),
        ("https://intranet:8443/", None),
        ("https://intranet.example.org/", None),
        ("javascript:go()", None),
        ("a%20b%.html", "https://intranet/dir/a%20b%25.html"),
        ("x" * 3000, None),
    ],
)
def test_an_address_has_one_spelling(link, url):
    assert URLS.resolve(link, "https://intranet/dir/page") == url
