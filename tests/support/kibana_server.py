"""A stand-in for Kibana's import of saved objects, written from its source."""

import email
import json
import re
from collections import defaultdict

from tests.support.server import Reply, Server


class KibanaServer(Server):
    def __init__(self):
        super().__init__()
        self.spaces = defaultdict(dict)
        """Each space's objects, by the id that they were imported with."""

    def answer(self, request):
        space, route = re.fullmatch(r"(?:/s/([\w-]+))?(/.*)", request.path).groups("default")
        if not request.headers["Authorization"]:
            return Reply(401, {"error": "Unauthorized"})
        if route == "/api/data_views":
            return Reply(200, {"data_view": []})
        assert (request.method, route) == ("POST", "/api/saved_objects/_import")
        form = email.message_from_bytes(f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body)
        (part,) = form.get_payload()
        is_named_right = part.get_param("name", header="Content-Disposition") == "file"
        if not (request.headers["kbn-xsrf"] and is_named_right and part.get_filename().endswith(".ndjson")):
            return Reply(400, {"error": "Bad Request"})
        objects = [json.loads(line) for line in part.get_payload().splitlines()]
        return Reply(200, self.import_objects(space, objects, overwrite=request.query.get("overwrite") == "true"))

    def import_objects(self, space, objects, overwrite):
        here, errors, results = self.spaces[space], [], []
        known = here.keys() | {saved["id"] for saved in objects}
        taken = {saved["id"] for other, theirs in self.spaces.items() if other != space for saved in theirs.values()}
        for saved in objects:
            entry = {"type": saved["type"], "id": saved["id"]}
            renamed = {"destinationId": f"{space}-{saved['id']}"} if saved["id"] in taken else {}
            if any(reference["id"] not in known for reference in saved["references"]):
                errors.append(entry | {"error": {"type": "missing_references"}})
            elif saved["id"] in here and not overwrite:
                errors.append(entry | {"error": {"type": "conflict"} | renamed})
            else:
                results.append(entry | renamed)
        if not errors:  # With any error that a person could resolve, nothing is created, whatever the results say.
            for saved, result in zip(objects, results, strict=True):
                here[saved["id"]] = saved | {"id": result.get("destinationId", saved["id"])}
        return {"success": not errors, "successCount": len(results), "successResults": results, "errors": errors}
