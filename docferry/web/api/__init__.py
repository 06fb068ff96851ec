"""The routes that answer in JSON. `openapi` describes them."""

from flask import Blueprint, abort, g, jsonify, request
from flask.typing import ResponseReturnValue

from docferry.web.api import answers
from docferry.web.api.openapi import description
from docferry.web.auth.authenticator import Authenticator
from docferry.web.finder import Finder
from docferry.web.search_params import SearchParams


def routes(authenticator: Authenticator, finder: Finder) -> Blueprint:
    api = Blueprint("api", __name__, url_prefix="/api")

    @api.before_request
    def require_sign_in() -> None:
        if request.endpoint != "api.openapi":
            g.user = authenticator.current() or abort(401, "Sign in, or send a token that is valid as a bearer token.")

    @api.get("/search")
    def search() -> ResponseReturnValue:
        params = SearchParams.parse(request.args)
        return jsonify(answers.search_answer(finder.search(params), params.page))

    @api.get("/suggest")
    def suggest() -> ResponseReturnValue:
        return jsonify(answers.suggest_answer(finder.complete(SearchParams.parse(request.args))))

    @api.get("/document")
    def document() -> ResponseReturnValue:
        view = finder.document("fetch")
        return jsonify(answers.document_answer(view, can_download=not finder.downloads.refusal(view)))

    @api.get("/openapi.json")
    def openapi() -> ResponseReturnValue:
        return jsonify(description(request.script_root or "/"))

    return api
