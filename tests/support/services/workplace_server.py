"""A stand-in for the listings of Workplace Search 8, written from Elastic's API reference."""

import base64
import json
import math
import re

from tests.support.server import Reply, Server

API_KEY = "an-api-key"
SCHEDULE = {"full": "P3D", "incremental": "PT2H", "delete": "PT6H"}
LONG_AGO = "2021-10-14T23:00:42+00:00"


def identity(user_id, user_names, *permissions):
    properties = [{"attribute_name": "_elasticsearch_username", "attribute_value": name} for name in user_names]
    return {"external_user_id": user_id, "external_user_properties": properties, "permissions": list(permissions)}


class WorkplaceServer(Server):
    max_page_size = 2
    """Smaller than the real one, so that every listing has several pages."""

    def __init__(self):
        super().__init__()
        self.sources, self.synonyms, self._documents, self._identities = [], [], {}, {}

    def add(self, name, service_type="custom", *, groups=("Default",), documents=(), identities=(), **fields):
        source_id = f"{len(self.sources) + 1:024x}"
        ours = {"content_source_id": source_id}
        dates = {"source": "custom", "last_updated": LONG_AGO, "updated_at": LONG_AGO}
        self._documents[source_id] = sorted((dates | ours | one for one in documents), key=lambda one: one["id"])
        self._identities[source_id] = [ours | one for one in identities]
        source = {
            "id": source_id,
            "service_type": service_type,
            "name": name,
            "created_at": LONG_AGO,
            "last_updated_at": LONG_AGO,
            "is_remote": False,
            "details": [],
            "groups": [{"id": f"{number:024x}", "name": group} for number, group in enumerate(groups)],
            "context": "organization",
            "is_searchable": True,
            "document_count": len(documents),
        }
        if service_type != "custom":
            indexing = {"enabled": True, "default_action": "include", "rules": [], "schedule": SCHEDULE}
            fields["indexing"] = indexing | fields.get("indexing", {})
        self.sources.append(source | fields)

    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {API_KEY}":
            return Reply(401, {"errors": ["Unauthorized"]})
        body = json.loads(request.body or "{}")
        in_query = {
            name: request.query[key] for name in ("current", "size") if (key := f"page[{name}]") in request.query
        }
        match request.method, re.sub("^/api/ws/v1/", "", request.path).split("/"):
            case "GET", ["sources"]:
                return Reply(200, self._page(self.sources, in_query))
            case "GET", ["sources", source_id, "external_identities"]:
                return Reply(200, self._page(self._identities[source_id], in_query))
            case "GET", ["synonyms"]:
                sets = [{"id": str(number), "synonyms": words} for number, words in enumerate(self.synonyms)]
                return Reply(200, self._page(sets, body.get("page", {})))
            case "POST", ["sources", source_id, "documents"]:
                return self._list_documents(self._documents[source_id], body)
        return Reply(404)

    def _page(self, records, asked):
        current, size = int(asked.get("current", 1)), min(int(asked.get("size", 25)), self.max_page_size)
        pages = math.ceil(len(records) / size)
        counts = {"current": current, "size": size, "total_pages": pages, "total_results": len(records)}
        return {"meta": {"page": counts}, "results": records[(current - 1) * size : current * size]}

    def _list_documents(self, documents, body):
        cursor, paging = body.get("cursor"), body.get("page", {})
        if cursor and "current" in paging:
            return Reply(400, {"errors": ["page.current cannot be supplied with a cursor"]})
        page = self._page(documents, paging)
        if cursor:
            later = [one for one in documents if one["id"] > base64.b64decode(cursor).decode()]
            page["results"], page["meta"]["page"]["current"] = later[: page["meta"]["page"]["size"]], None
        following = base64.b64encode(page["results"][-1]["id"].encode()).decode() if page["results"] else None
        page["meta"] |= {"warnings": [], "cursor": {"current": cursor, "next": following}}
        return Reply(200, page)
