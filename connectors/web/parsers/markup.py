"""Reads a page's links and instructions, and cuts it down to what is to be indexed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import lxml.html
from lxml import etree
from lxml.html import HtmlElement
from w3lib.encoding import html_to_unicode

from connectors.web.site import AGENT

LINKS = "//a/@href | //area/@href | //frame/@src | //iframe/@src"
NOT_CONTENT = "//script | //style | //template | //link | //base | //input"
NAVIGATION = "//nav | //*[@role='navigation']"
OTHER_TEXT = (
    "//body//text()[normalize-space()][not(ancestor::nav | ancestor::*[@role='navigation'] | ancestor::script)]"
)
KEPT_ATTRIBUTES = {"alt", "lang", "name", "property", "itemprop", "content"}  # Extraction reads these, and no others.
PER_VISIT_META = re.compile(r"csrf|xsrf|token|nonce|request-?id|trace|^$", re.IGNORECASE)
GOOGLE_SWITCH = re.compile(r"\s*google(on|off)\s*:\s*(index|all)\b", re.IGNORECASE)
CONTROLS = re.compile(r"[\x00-\x1f\ufffe\uffff]")  # lxml reads them, but will not write them.
LAST_TAGS = re.compile(r"</(html|body)\s*>", re.IGNORECASE)  # A browser reads on after them, and libxml2 does not.
REFRESH = re.compile(r"url\s*=\s*['\"]?([^'\"]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Markup:
    cleaned: bytes
    """ASCII HTML with nothing that differs from one visit to the next, unless the visible text does."""
    text: str
    base: str
    links: list[str]
    title: str
    canonical: str | None
    directives: set[str]
    """Those of its robots META tags that are meant for us."""
    has_password_field: bool
    needs_javascript: bool
    """It has scripts, and no text of its own."""


def parse(body: bytes, content_type: str) -> HtmlElement:
    _, text = html_to_unicode(content_type, body)
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = etree.fromstring(LAST_TAGS.sub("", text).encode(), parser)
    return lxml.html.Element("html") if page is None else page


def read(body: bytes, content_type: str) -> Markup:
    page = parse(body, content_type)
    metas = [(one.get("name") or one.get("http-equiv") or "", one.get("content", "")) for one in page.iter("meta")]
    refreshes = (REFRESH.search(content) for name, content in metas if name.lower() == "refresh")
    links = [str(link) for link in page.xpath(LINKS) if "nofollow" not in _relations(link.getparent())]
    links += (found[1] for found in refreshes if found)
    canonical = next((one.get("href") for one in page.iter("link") if "canonical" in _relations(one)), None)
    base, has_scripts = page.xpath("string(//base/@href)"), page.find(".//script") is not None
    directives = set().union(*(directives_in(content) for name, content in metas if name.lower() in ("robots", AGENT)))
    asks_for_password = has_password_field(page)
    _clean(page)
    cleaned = b"<!DOCTYPE html>" + etree.tostring(page, method="html", encoding="ascii")
    is_empty = not any(text.strip() for text in page.xpath("//body//text()[not(ancestor::noscript)]"))
    text = " ".join(page.itertext())
    return Markup(
        cleaned,
        text,
        base,
        links,
        page.xpath("normalize-space(//title)"),
        canonical,
        directives,
        asks_for_password,
        has_scripts and is_empty,
    )


def has_password_field(element: HtmlElement) -> bool:
    return any(one.get("type", "").lower() == "password" for one in element.iter("input"))


def directives_in(instructions: str) -> set[str]:
    """Read a robots META tag or an X-Robots-Tag header, in which `name:` begins the part for one crawler."""
    found, is_for_us = set[str](), True
    for part in instructions.lower().split(","):
        name, colon, rest = (text.strip() for text in part.partition(":"))
        if colon and not name.startswith(("max-", "unavailable_")):
            is_for_us, part = name == AGENT, rest
        found.update(part.replace(";", " ").split() if is_for_us else ())
    return found | {"noindex", "nofollow"} if "none" in found else found


def _relations(element: HtmlElement) -> list[str]:
    return element.get("rel", "").lower().split()


def _clean(page: HtmlElement) -> None:
    _blank_switched_off(page)
    metas = (one for one in page.iter("meta") if PER_VISIT_META.search(_name_of(one)))
    navigation = (
        page.xpath(NAVIGATION) if page.xpath(OTHER_TEXT) else []
    )  # An unclosed tag can put the whole page in it.
    for element in [*page.xpath(NOT_CONTENT), *metas, *navigation]:
        if element is not page:
            element.clear(keep_tail=True)
            element.tag = "script" if element.tag in ("script", "style", "link", "base", "meta") else "div"
    etree.strip_elements(page, "script", etree.Comment, etree.ProcessingInstruction, with_tail=False)
    for element in page.iter():
        is_meta = element.tag == "meta"
        kept = {
            name: value for name, value in element.items() if name in (KEPT_ATTRIBUTES if is_meta else ("alt", "lang"))
        }
        element.attrib.clear()
        for name, value in kept.items():
            element.set(name, CONTROLS.sub(" ", value))


def _name_of(meta: HtmlElement) -> str:
    return meta.get("name") or meta.get("property") or meta.get("itemprop") or ""


def _blank_switched_off(page: HtmlElement) -> None:
    """Remove the text between `googleoff` and `googleon` comments, which need not be in the same element."""
    off: set[str] = set()
    for event, node in _in_reading_order(page):
        if event == "comment" and (switch := GOOGLE_SWITCH.match(node.text or "")):
            flag = {switch[2].lower()}
            off = off | flag if switch[1].lower() == "off" else set() if flag == {"all"} else off - flag
        if off and event == "start":
            node.text = None
            node.attrib.clear()
        elif off:
            node.tail = None


def _in_reading_order(page: HtmlElement) -> Iterator[tuple[str, HtmlElement]]:
    yield from (("comment", one) for one in reversed(list(page.itersiblings(etree.Comment, preceding=True))))
    yield from etree.iterwalk(page, events=("start", "end", "comment"))
