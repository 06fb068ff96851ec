"""HTML, read tag by tag, since a browser's parser would lose what an inline META encloses."""

from contextlib import suppress
from html.parser import HTMLParser
from typing import NamedTuple

from pipelines.parsers import Properties

HEADINGS = {f"h{level}" for level in range(1, 7)}
UNSHOWN = {"script", "style"}
# Every other tag ends a word.
INLINE = {"a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark"} | {
    *("meta", "nobr", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "tt", "u", "var", "wbr")
}
CDATA = "<![CDATA["
DEEPEST = 20  # Each level repeats the text within it.


class WebPage(NamedTuple):
    text: str
    properties: Properties
    was_cut: bool


def read(markup: str, most_characters: int) -> WebPage:
    reader = _Reader(most_characters)
    with suppress(_Enough):
        reader.feed(markup)
        reader.close()
    reader.end_heading()
    return WebPage("".join(reader.pieces), reader.properties, reader.room < 0)


class _Enough(Exception):
    pass


class _Reader(HTMLParser):
    def __init__(self, room: int) -> None:
        super().__init__()
        self.room = room
        self._drawings = 0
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
        self._drawings += tag == "svg"
        if tag == "title" and not self._drawings and "dc:title" not in self.properties:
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
        self._drawings -= tag == "svg" and self._drawings > 0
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
            self.room -= len(data.strip())
            if self.room < 0:
                raise _Enough

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """XHTML has text in CDATA. Any other `<![` is a comment to a browser, where Python before 3.13 raises."""
        if self.rawdata.startswith(CDATA, i) and (end := self.rawdata.find("]]>", i)) > 0:
            self.handle_data(self.rawdata[i + len(CDATA) : end])
            return end + len("]]>")
        return self.parse_bogus_comment(i)

    def unknown_decl(self, data: str) -> None:
        """How later versions of Python report it."""
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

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
