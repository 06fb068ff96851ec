"""The custom source API's routes for external identities."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, jsonify, request
from flask.typing import ResponseReturnValue

from docferry.web.custom_api.calls import Page, body, target
from pipelines.index.store.identities import ExternalIdentities, ExternalIdentity
from sync.custom import validation
from sync.custom.identities import InvalidIdentity, check_identity, check_limits

routes = Blueprint("identities", __name__, url_prefix="/external_identities")

DEFAULT_PAGE_SIZE = 25
CHANGEABLE = ("external_user_properties", "permissions")


@routes.get("")
def list_page() -> ResponseReturnValue:
    page = Page.parse(request.args.get("page[current]", 1), request.args.get("page[size]", DEFAULT_PAGE_SIZE))
    total, identities = _store().page(target().store.name, page.start, page.size)
    return jsonify(meta={"page": page.to_meta(total)}, results=list(map(_shown, identities)))


@routes.post("")
def create() -> ResponseReturnValue:
    asked = body(dict)
    if not (user_id := validation.parse_id(asked.get("external_user_id"))):
        abort(400, "`external_user_id` should be text.")
    new = ExternalIdentity(user_id, external_user_properties=[], permissions=[])
    return _save(_store().get(target().store.name, user_id) or new, asked)


@routes.get("/<id:user_id>")
def get(user_id: str) -> ResponseReturnValue:
    return jsonify(_shown(_existing(user_id)))


@routes.put("/<id:user_id>")
def change(user_id: str) -> ResponseReturnValue:
    return _save(_existing(user_id), body(dict))


@routes.delete("/<id:user_id>")
def delete(user_id: str) -> ResponseReturnValue:
    _existing(user_id)
    _store().delete(target().store.name, user_id)
    return jsonify("ok")


def _store() -> ExternalIdentities:
    return target().store.catalog().identities


def _existing(user_id: str) -> ExternalIdentity:
    return _store().get(target().store.name, user_id) or abort(404, "There is no such external identity.")


def _save(earlier: ExternalIdentity, asked: dict[str, Any]) -> ResponseReturnValue:
    identity = replace(earlier, **{name: asked[name] for name in CHANGEABLE if name in asked})
    has_new_properties = identity.external_user_properties != earlier.external_user_properties
    try:
        names = check_identity(identity, has_new_properties=has_new_properties)
        # Taking permissions away must always work, even where there are too many already.
        if has_new_properties or set(identity.permissions) - set(earlier.permissions):
            check_limits(_store(), target().store.name, identity, names)
    except InvalidIdentity as error:
        abort(400, str(error))
    _store().put(target().store.name, [(identity, names)])
    return jsonify(_shown(identity))


def _shown(identity: ExternalIdentity) -> dict[str, object]:
    return {"content_source_id": target().id, **vars(identity)}
