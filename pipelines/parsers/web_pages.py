"""HTML, read tag by tag, since a browser's parser would lose what an inline META encloses."""

from html.parser import HTMLParser
from typing import NamedTuple

from pipelines.parsers import Properties

HEADINGS = {f"h{level}" for level in range(1, 7)}
UNSHOWN = {"script", "style"}
# Every other tag ends a word.
INLINE = {"a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark"} | {
    *("meta", "nobr", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "tt", "u", "var", "wbr")
}
DEEPEST = 20  # Each level repeats the text within it.


class WebPage(NamedTuple):
    text: str
    properties: Properties


def read(markup: str) -> WebPage:
    reader = _Reader()
    reader.feed(markup)
    reader.close()
    reader.end_heading()
    return WebPage("".join(reader.pieces), reader.properties)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.properties: Properties = {}
        self._metas: list[tuple[str, int]] = []
        self._heading: tuple[str, int] | None = None
        self._title: list[str] | None = None
        self._is_shown = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        self._pass(tag)
        self._is_shown = tag not in UNSHOWN
        if tag == "title" and "dc:title" not in self.properties:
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
            elif len(self._metas) < DEEPEST:
                self._metas.append((name.lower(), len(self.pieces)))

    def handle_endtag(self, tag: str) -> None:
        self._pass(tag)
        self._is_shown = True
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
            (self.pieces if self._title is None else self._title).append(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """As a browser does. Python before 3.13 raises at a `<![` that it does not know."""
        return self.parse_bogus_comment(i)

    def end_heading(self) -> None:
        if self._heading:
            self._add_text_since(*self._heading)
        self._heading = None

    def _pass(self, tag: str) -> None:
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
