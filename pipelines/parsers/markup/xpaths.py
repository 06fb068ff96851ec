"""Evaluates the XPath expressions of `extraction.fields` on an XML file."""

from collections.abc import Iterable
from contextlib import suppress
from typing import IO

from lxml import etree

from pipelines.parsers import Properties


def evaluate(file: IO[bytes], expressions: Iterable[str]) -> Properties:
    """The values of each expression. They start at the root element, and use the prefixes that the file declares."""
    root = etree.parse(file, etree.XMLParser(resolve_entities="internal", no_network=True, recover=True)).getroot()
    prefixes: dict[str, str] = {}
    for element in root.iter(etree.Element):
        prefixes |= {prefix: address for prefix, address in element.nsmap.items() if prefix}
        if element.prefix is None:  # A default namespace would put every element out of an expression's reach.
            element.tag = str(element.tag).rpartition("}")[2]
    found = {}
    for expression in expressions:
        with suppress(etree.XPathEvalError):  # It has a prefix that this file does not know.
            result = root.xpath(expression, namespaces=prefixes)
            found[expression] = [_text(one) for one in (result if isinstance(result, list) else [result])]
    return found


def _text(result: object) -> str:
    if etree.iselement(result):
        return " ".join(result.itertext())
    return str(int(result) if isinstance(result, float) and result.is_integer() else result)
