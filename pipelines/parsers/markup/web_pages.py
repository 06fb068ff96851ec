"""Reads HTML tag by tag, since a browser's parser would lose the text that an inline META tag encloses."""

from contextlib import suppress
from html.parser import HTMLParser
from typing import NamedTuple

from pipelines.parsers import Properties

HEADINGS = {f"h{level}" for level in range(1, 7)}
HIDDEN_TAGS = {"script", "style"}
# Every other tag ends a word.
INLINE = {"a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark"} | {
    *("meta", "nobr", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "tt", "u", "var", "wbr")
}
CDATA = "<![CDATA["
MAX_META_NESTING = 20  # Each level repeats the text within it.


class WebPage(NamedTuple):
    """The visible text and the properties of a web page."""

    text: str
    properties: Properties
    was_cut: bool


def read(markup: str, max_characters: int) -> WebPage:
    parser = _PageParser(max_characters)
    with suppress(_LimitReached):
        parser.feed(markup)
        parser.close()
    parser.end_heading()
    return WebPage("".join(parser.pieces), parser.properties, parser.remaining < 0)


class _LimitReached(Exception):
    """Raised to stop parsing once there is enough text."""


class _PageParser(HTMLParser):
    """Collects a page's visible text, and its title, headings, meta tags and alt texts as properties."""

    def __init__(self, remaining: int) -> None:
        super().__init__()
        self.remaining = remaining
        self._svg_depth = 0
        self.pieces: list[str] = []
        self.properties: Properties = {}
        self._metas: list[tuple[str, int]] = []
        self._heading: tuple[str, int] | None = None
        self._title: list[str] | None = None
        self._is_shown = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        self._end_word(tag)
        self._is_shown = tag not in HIDDEN_TAGS
        self._svg_depth += tag == "svg"
        if tag == "title" and not self._svg_depth and "dc:title" not in self.properties:
            self._title = []
        elif tag in HEADINGS:
            self.end_heading()
            self._heading = (tag, len(self.pieces))
        elif tag in ("img", "area"):
            self._add(f"{tag}.alt", attributes.get("alt"))
        elif tag == "html":
            self._add("dc:language", attributes.get("lang"))
        elif tag == "meta" and (
            name := attributes.get("name") or attributes.get("property") or attributes.get("itemprop")
        ):
            if "content" in attributes:
                self._add(name.lower(), attributes["content"])
            elif len(self._metas) < MAX_META_NESTING:
                self._metas.append((name.lower(), len(self.pieces)))

    def handle_endtag(self, tag: str) -> None:
        self._end_word(tag)
        self._is_shown = True
        self._svg_depth -= tag == "svg" and self._svg_depth > 0
        if tag in HEADINGS:
            self.end_heading()
        elif tag == "meta" and self._metas:
            self._add_text_since(*self._metas.pop())

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        metas = len(self._metas)
        self.handle_starttag(tag, attrs)
        del self._metas[metas:]  # It encloses nothing, and must not end one that does.
        if tag != "meta":
            self.handle_endtag(tag)

    def handle_data(self, data: str) -> None:
        if self._is_shown:
            (self.pieces if self._title is None else self._title).append(data if data.strip() else " ")
            self.remaining -= len(data.strip())
            if self.remaining < 0:
                raise _LimitReached

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """Read CDATA as text, as XHTML needs. Skip any other `<![` as a browser does: Python before 3.13 raises."""
        if self.rawdata.startswith(CDATA, i) and (end := self.rawdata.find("]]>", i)) > 0:
            self.handle_data(self.rawdata[i + len(CDATA) : end])
            return end + len("]]>")
        return self.parse_bogus_comment(i)

    def unknown_decl(self, data: str) -> None:
        """Read CDATA as text in later versions of Python, which report it here."""
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def end_heading(self) -> None:
        if self._heading:
            self._add_text_since(*self._heading)
        self._heading = None

    def _end_word(self, tag: str) -> None:
        if tag not in INLINE:
            self.pieces.append("\n")
            if self._title is not None:
                self._add("dc:title", "".join(self._title))
            self._title = None

    def _add_text_since(self, name: str, start: int) -> None:
        self._add(name, "".join(self.pieces[start:]))

    def _add(self, name: str, value: str | None) -> None:
        if value:
            self.properties.setdefault(name, []).append(value)
