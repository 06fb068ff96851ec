"""The versions that each saved object has had, and how to tell that one in Kibana is still such a version."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pipelines.index.kibana.objects import field_filters
from pipelines.index.raw import Json

SAMPLE_SIZE = 50  # Rows. Their thumbnails take 1 MB at most, of the 10 MB that Elasticsearch stores of a result.
MIGRATED_TAB_LABEL = "Untitled"


def versions_of(saved: Json) -> list[Json]:
    """Newest first. Whoever changes an object in `objects` adds its earlier form here, so that it gets updated."""

    def changed(**attributes: object) -> Json:
        return saved | {"attributes": saved["attributes"] | attributes}

    if saved["type"] == "index-pattern":
        return [saved, changed(sourceFilters=field_filters(["sync.*", "name_parts"]))]
    if saved["type"] == "search":
        return [changed(sampleSize=SAMPLE_SIZE), saved]
    return [saved]


def needs_kibana_8_12(version: Json) -> bool:
    """Earlier ones refuse a search that has a sample size."""
    return "sampleSize" in version["attributes"]


def is_unedited(stored: Json, version: Json, ids: Mapping[str, str]) -> bool:
    """Whether `stored` is `version`, but for what Kibana changes by itself. `ids` maps our ids to Kibana's."""
    ours = {(one["name"], one["type"], ids[one["id"]]) for one in version["references"]}
    theirs = {(one["name"], one["type"], one["id"]) for one in stored["references"]}
    return ours == theirs and _settings(stored["attributes"]) == _settings(version["attributes"])


def _settings(attributes: Json) -> Json:
    """The attributes as a person has set them. Any change that is not known to be Kibana's own stays in."""
    settings = {name: _parsed(value) for name, value in _without_tab(attributes).items()}
    # Discover counts how often each field is used, and saves the data view with that and with many empty attributes.
    if isinstance(fields := settings.get("fieldAttrs"), dict):
        settings["fieldAttrs"] = {name: field for name, field in fields.items() if set(field or ()) - {"count"}}
    return {name: value for name, value in settings.items() if value is not False and value not in (None, "", [], {})}


def _without_tab(attributes: Json) -> Json:
    """Kibana 9 copies a search's attributes into a tab, and later versions remove the originals."""
    match attributes:
        case {"tabs": [{"label": label, "attributes": tab}], **others} if label == MIGRATED_TAB_LABEL:
            if others | tab == tab | others:
                return dict(others | tab)
    return attributes


def _parsed(value: object) -> Any:
    """Many attributes are JSON in a string, which Kibana writes with other spacing than we do."""
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value)
    return value
