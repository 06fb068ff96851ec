"""Query clauses for the states that a document can be in, which jobs and searches share."""

import re

from pipelines.depth import MAX_DEPTH
from pipelines.index.raw import Json
from pipelines.index.schema.fields import Field

FILES: Json = {"term": {Field.TYPE: "file"}}
FOLDERS: Json = {"term": {Field.TYPE: "folder"}}
HELD: Json = {"exists": {"field": Field.HELD_AT}}
EXCLUDED: Json = {"term": {Field.STATUS: "excluded"}}

_PATH_TOO_LONG_TO_INDEX = {
    "bool": {"filter": {"exists": {"field": Field.PATH_WORDS}}, "must_not": {"exists": {"field": Field.PATH}}}
}
DEEP: Json = {"bool": {"should": [{"regexp": {Field.PATH: f"(/[^/]*){{{MAX_DEPTH},}}"}}, _PATH_TOO_LONG_TO_INDEX]}}
"""Every document that is `MAX_DEPTH` levels deep, or deeper."""


def wildcard_literal(text: str) -> str:
    """Return the wildcard pattern that matches exactly this text."""
    return re.sub(r"[*?\\]", r"\\\g<0>", text)
