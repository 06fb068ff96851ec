"""A stand-in for Kibana's import and export of saved objects, written from its source."""

import email
import json
import re
import uuid
from collections import defaultdict

from tests.support.server import Reply, Server

# Kibana's own versions of a search's schema. Each takes no attribute that it does not list.
NO_SAMPLE_SIZE, SAMPLE_SIZE, COPIED_TO_A_TAB, MOVED_TO_A_TAB = 0, 1, 6, 13
SEARCH_ATTRIBUTES = {"title", "description", "columns", "sort", "grid", "hideChart", "kibanaSavedObjectMeta"}


class KibanaServer(Server):
    def __init__(self):
        super().__init__()
        self.spaces = defaultdict(dict)
        """Each space's objects, by the id that they were imported with."""
        self.model_version = SAMPLE_SIZE

    def upgrade(self, model_version):
        self.model_version = model_version
        for objects in self.spaces.values():
            objects.update({name: self._migrated(saved) for name, saved in objects.items()})

    def answer(self, request):
        space, route = re.fullmatch(r"(?:/s/([\w-]+))?(/.*)", request.path).groups("default")
        if not request.headers["Authorization"]:
            return Reply(401, {"error": "Unauthorized"})
        if route == "/api/data_views":
            return Reply(200, {"data_view": []})
        if not request.headers["kbn-xsrf"]:
            return Reply(400, {"error": "Bad Request"})
        if (request.method, route) == ("POST", "/api/saved_objects/_export"):
            return self._export(space, json.loads(request.body))
        assert (request.method, route) == ("POST", "/api/saved_objects/_import")
        form = email.message_from_bytes(f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body)
        (part,) = form.get_payload()
        is_named_right = part.get_param("name", header="Content-Disposition") == "file"
        if not (is_named_right and part.get_filename().endswith(".ndjson")):
            return Reply(400, {"error": "Bad Request"})
        objects = [json.loads(line) for line in part.get_payload().splitlines()]
        return Reply(200, self.import_objects(space, objects, overwrite=request.query.get("overwrite") == "true"))

    def import_objects(self, space, objects, overwrite=False):
        here, errors, results = self.spaces[space], [], []
        taken = {saved["id"] for other, theirs in self.spaces.items() if other != space for saved in theirs.values()}
        ids = {saved["id"]: str(uuid.uuid4()) if saved["id"] in taken else saved["id"] for saved in objects}
        ids |= {name: saved["id"] for name, saved in here.items()}
        accepted = {}
        for saved in objects:
            name = saved["id"]
            entry, renamed = (
                {"type": saved["type"], "id": name},
                {"destinationId": ids[name]} if ids[name] != name else {},
            )
            if any(reference["id"] not in ids for reference in saved["references"]):
                errors.append(entry | {"error": {"type": "missing_references"}})
            elif name in here and not overwrite:
                errors.append(entry | {"error": {"type": "conflict"} | renamed})
            elif not self._fits_the_schema(saved):
                errors.append(entry | {"error": {"type": "unknown"}})
            else:
                results.append(entry | renamed)
                references = [reference | {"id": ids[reference["id"]]} for reference in saved["references"]]
                accepted[name] = self._migrated(saved | {"id": ids[name], "references": references})
        # With any error that a person could resolve, nothing is created, whatever the results say.
        if all(entry["error"]["type"] == "unknown" for entry in errors):
            here |= accepted
        lists = {name: entries for name, entries in {"successResults": results, "errors": errors}.items() if entries}
        return {"success": not errors, "successCount": len(results)} | lists

    def _export(self, space, options):
        here = {(saved["type"], saved["id"]): saved for saved in self.spaces[space].values()}
        found = [here.get((wanted["type"], wanted["id"])) for wanted in options["objects"]]
        if None in found:
            return Reply(400, {"message": "Error fetching objects to export"})
        lines = [saved | {"managed": False, "version": "WzEsMV0="} for saved in found]
        lines += [] if options.get("excludeExportDetails") else [{"exportedCount": len(found)}]
        body = "\n".join(json.dumps(line, sort_keys=True) for line in lines)
        return Reply(200, body.encode(), {"Content-Type": "application/ndjson"})

    def _fits_the_schema(self, saved):
        allowed = SEARCH_ATTRIBUTES | ({"sampleSize"} if self.model_version >= SAMPLE_SIZE else set())
        return saved["type"] != "search" or saved["attributes"].keys() <= allowed

    def _migrated(self, saved):
        if saved["type"] != "search" or self.model_version < COPIED_TO_A_TAB:
            return saved
        attributes = saved["attributes"]
        shared = {name: attributes[name] for name in ("title", "description")}
        own = {name: value for name, value in attributes.items() if name not in shared}
        tabs = attributes.get("tabs") or [{"id": str(uuid.uuid4()), "label": "Untitled", "attributes": own}]
        kept = shared if self.model_version >= MOVED_TO_A_TAB else attributes
        return saved | {"attributes": kept | {"tabs": tabs}, "typeMigrationVersion": f"10.{self.model_version}.0"}


def unfetched(view):
    """Return the patterns of the fields that a data view does not fetch."""
    return [entry["value"] for entry in json.loads(view["attributes"]["sourceFilters"])]
