"""The saved objects, in the shapes of Kibana 8.9, which later versions upgrade as they import them."""

import json
from collections.abc import Iterable

from pipelines.index.raw import Json

STAMPS = {"index-pattern": "8.0.0", "search": "8.0.0", "lens": "8.9.0", "dashboard": "8.9.0"}
SEARCH_SOURCE = "kibanaSavedObjectMeta.searchSourceJSON"
FORMATS = {
    "url": {"id": "url", "params": {"type": "a", "labelTemplate": "Open"}},
    "thumbnail": {"id": "url", "params": {"type": "img", "width": "120", "height": "120"}},
    "size": {"id": "bytes"},
}
# Discover fetches every other field, whatever its columns. These can still be searched.
# In this order, no removal of entries gives the list of an earlier version, which would pass for unedited.
UNFETCHED = (
    "body",
    "body.*",
    "headings",
    "headings.*",
    "properties",
    "properties.*",
    "fields.*",
    "name_parts",
    "sync.*",
)
CHARTS = {"source": "Files by source", "extension": "Files by type", "extraction.status": "Files by status"}
GRID_WIDTH = 48


def saved_objects(prefix: str) -> list[Json]:
    """Each comes after those that it refers to. Ids hold the prefix, so configurations can share a Kibana."""
    view = _data_view(prefix)
    files = _search(
        view,
        "files",
        f"{prefix}: files",
        ["thumbnail", "title", "path", "source", "updated_at", "url"],
        sort=["_score", "desc"],
    )
    unread = _search(
        view,
        "unread",
        f"{prefix}: files that could not be read",
        ["path", "source", "extraction.status", "extraction.reason"],
        sort=["updated_at", "desc"],
        query="not extraction.status: (ok or pending)",
    )
    charts = [_chart(view, field, title) for field, title in CHARTS.items()]
    return [view, files, unread, *charts, _dashboard(prefix, charts, unread)]


def as_ndjson(objects: Iterable[Json]) -> str:
    return "".join(f"{json.dumps(saved)}\n" for saved in objects)


def field_filters(patterns: Iterable[str]) -> str:
    return json.dumps([{"value": pattern} for pattern in patterns])


def _data_view(prefix: str) -> Json:
    """With no time field, or Discover would hide all but the last 15 minutes' files."""
    attributes = {
        "title": prefix,
        "name": prefix,
        "allowNoIndex": True,
        "fieldFormatMap": json.dumps(FORMATS),
        "sourceFilters": field_filters(UNFETCHED),
    }
    return _saved("index-pattern", prefix, attributes, {})


def _search(view: Json, name: str, title: str, columns: list[str], *, sort: list[str], query: str = "") -> Json:
    # A filter and not a query, so that it stays when someone types a word.
    index, filter_index = f"{SEARCH_SOURCE}.index", f"{SEARCH_SOURCE}.filter[0].meta.index"
    only_files = {
        "meta": {"key": "type", "type": "phrase", "params": {"query": "file"}, "indexRefName": filter_index}
        | {"alias": None, "negate": False, "disabled": False},
        "query": {"match_phrase": {"type": "file"}},
        "$state": {"store": "appState"},
    }
    source = {"query": _kuery(query), "filter": [only_files], "indexRefName": index}
    attributes = {"title": title, "description": "", "columns": columns, "sort": [sort], "grid": {}, "hideChart": True}
    attributes["kibanaSavedObjectMeta"] = {"searchSourceJSON": json.dumps(source)}
    return _saved("search", f"{view['id']}.{name}", attributes, {index: view, filter_index: view})


def _chart(view: Json, field: str, title: str) -> Json:
    count = {"label": "Files", "operationType": "count", "sourceField": "___records___"}
    count_column = count | {"dataType": "number", "isBucketed": False, "scale": "ratio"}
    order = {"orderBy": {"type": "column", "columnId": "count"}, "orderDirection": "desc"}
    terms = {"label": field, "operationType": "terms", "sourceField": field, "params": order | {"size": 12}}
    terms_column = terms | {"dataType": "string", "isBucketed": True, "scale": "ordinal"}
    layer = {"columnOrder": ["terms", "count"], "columns": {"terms": terms_column, "count": count_column}}
    bars = {"layerId": "files", "layerType": "data", "seriesType": "bar_horizontal"}
    state = {
        "datasourceStates": {"formBased": {"layers": {"files": layer}}},
        "query": _kuery("type: file"),
        "filters": [],
        "visualization": {
            "preferredSeriesType": "bar_horizontal",
            "legend": {"isVisible": False, "position": "right"},
            "layers": [bars | {"xAccessor": "terms", "accessors": ["count"]}],
        },
    }
    attributes = {"title": title, "description": "", "visualizationType": "lnsXY", "state": state}
    return _saved("lens", f"{view['id']}.by-{field}", attributes, {"indexpattern-datasource-layer-files": view})


def _dashboard(prefix: str, charts: list[Json], table: Json) -> Json:
    width, height = GRID_WIDTH // len(charts), 14
    layout = [(chart, {"x": column * width, "y": 0, "w": width, "h": height}) for column, chart in enumerate(charts)]
    layout.append((table, {"x": 0, "y": height, "w": GRID_WIDTH, "h": 20}))
    panels, references = [], {}
    for number, (saved, grid) in enumerate(layout, start=1):
        index = str(number)
        panel = {"version": STAMPS["dashboard"], "type": saved["type"], "panelIndex": index}
        panels.append(
            panel | {"gridData": grid | {"i": index}, "embeddableConfig": {}, "panelRefName": f"panel_{index}"}
        )
        references[f"{index}:panel_{index}"] = saved
    attributes = {
        "title": f"{prefix}: overview",
        "description": "What is indexed, and what could not be read.",
        "panelsJSON": json.dumps(panels),
        "optionsJSON": json.dumps({"useMargins": True, "hidePanelTitles": False}),
        "timeRestore": False,
        "kibanaSavedObjectMeta": {"searchSourceJSON": json.dumps({"query": _kuery(""), "filter": []})},
    }
    return _saved("dashboard", f"{prefix}.overview", attributes, references)


def _kuery(query: str) -> Json:
    return {"language": "kuery", "query": query}


def _saved(kind: str, object_id: str, attributes: Json, references: dict[str, Json]) -> Json:
    return {
        "type": kind,
        "id": object_id,
        "attributes": attributes,
        "references": [{"name": name, "type": to["type"], "id": to["id"]} for name, to in references.items()],
        "coreMigrationVersion": "8.8.0",
        "typeMigrationVersion": STAMPS[kind],
    }
