"""Query clauses for the states that a document can be in, which jobs and searches share."""

import re
from urllib.parse import parse_qs

from pipelines.depth import MAX_DEPTH
from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field

FILES: Json = {"term": {Field.TYPE: "file"}}
FOLDERS: Json = {"term": {Field.TYPE: "folder"}}
HELD: Json = {"exists": {"field": Field.HELD_AT}}
EXCLUDED: Json = {"terms": {Field.STATUS: ["excluded", "hidden"]}}
"""The documents that no search finds, even an operator's."""
ID_IN_A_LINK = re.compile(r"/(?:d|folders)/([^/?#]+)")

_PATH_TOO_LONG_TO_INDEX = {
    "bool": {"filter": {"exists": {"field": Field.PATH_WORDS}}, "must_not": {"exists": {"field": Field.PATH}}}
}
DEEP: Json = {"bool": {"should": [{"regexp": {Field.PATH: f"(/[^/]*){{{MAX_DEPTH},}}"}}, _PATH_TOO_LONG_TO_INDEX]}}
"""Every document that is `MAX_DEPTH` levels deep, or deeper."""


def wildcard_literal(text: str) -> str:
    """Return the wildcard pattern that matches exactly this text."""
    return re.sub(r"[*?\\]", r"\\\g<0>", text)


def has_link(link: str) -> Json:
    """Match the documents that have this link, or whose id is in it, as it is in each of Google's many links."""
    address, _, parameters = link.partition("#")[0].partition("?")
    ids = [*ID_IN_A_LINK.findall(address), *parse_qs(parameters).get("id", [])]
    return {"bool": {"should": [{"terms": {Field.URL: [link, address]}}, {"terms": {Field.ID: ids}}]}}
