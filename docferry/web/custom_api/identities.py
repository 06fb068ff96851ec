"""The custom source API's routes for external identities."""

import json
from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, jsonify, request
from flask.typing import ResponseReturnValue

from docferry.web.custom_api.calls import Page, body, target
from pipelines.index.store.identities import ExternalIdentities, ExternalIdentity
from sync.custom import validation

routes = Blueprint("identities", __name__, url_prefix="/external_identities")

DEFAULT_PAGE_SIZE = 25
MAX_PROPERTIES_SIZE = 20_000
MAX_IDENTITIES = 100  # For one name.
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
    if not validation.are_permissions(identity.permissions):
        abort(400, "`permissions` should be an array of strings, each of 1 to 500 characters.")
    properties = identity.external_user_properties
    if not (isinstance(properties, list) and all(isinstance(one, dict) for one in properties)):
        abort(400, "`external_user_properties` should be an array of objects.")
    has_new_properties = properties != earlier.external_user_properties
    if has_new_properties and not _is_small_json(properties):
        abort(
            400,
            f"`external_user_properties` can have {MAX_PROPERTIES_SIZE:,} bytes, and no NaN. {validation.DO_NOT_RETRY}",
        )
    names = [validation.parse_id(one.get("attribute_value")) for one in properties]
    # A name in the other system may be somebody else's here. An address is the same person's everywhere.
    names += [user_id] if "@" in (user_id := identity.external_user_id) or not properties else []
    if None in names:
        abort(400, "Each of `external_user_properties` should have text in `attribute_value`.")
    folded = {str(name).lower() for name in names}
    # Taking permissions away must always work, even where there are too many already.
    if has_new_properties or set(identity.permissions) - set(earlier.permissions):
        _refuse_if_too_many(identity, folded)
    _store().put(target().store.name, identity, folded)
    return jsonify(_shown(identity))


def _is_small_json(value: object) -> bool:
    try:
        return len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) <= MAX_PROPERTIES_SIZE
    except (ValueError, RecursionError):
        return False


def _refuse_if_too_many(identity: ExternalIdentity, names: set[str]) -> None:
    """Every search carries all that a person holds, through whichever of the source's identities."""
    limit = f"A person can hold {validation.PERMISSIONS_LIMIT}, through {MAX_IDENTITIES} identities."
    if validation.are_too_many(identity.permissions):
        abort(400, f"{limit} {validation.DO_NOT_RETRY}")
    for name in names:
        named = _store().named(target().store.name, [name])
        others = [one for one in named if one.external_user_id != identity.external_user_id]
        held = {permission for one in (identity, *others) for permission in one.permissions}
        if len(others) >= MAX_IDENTITIES or validation.are_too_many(held):
            abort(400, f"{limit} With this identity, {name} would be over that limit. {validation.DO_NOT_RETRY}")


def _shown(identity: ExternalIdentity) -> dict[str, object]:
    return {"content_source_id": target().id, **vars(identity)}
