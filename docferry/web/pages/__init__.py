"""The pages that people see once they have signed in."""

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from docferry.web.auth.authenticator import Authenticator, bearer_token
from docferry.web.auth.sign_in import sign_in_page
from docferry.web.finder import Finder
from docferry.web.pages import admin, documents, tokens
from docferry.web.search_params import SearchParams
from docferry.wiring import Sources


def routes(sources: Sources, authenticator: Authenticator, finder: Finder) -> Blueprint:
    pages, config = Blueprint("pages", __name__), sources.config

    @pages.before_request
    def require_sign_in() -> ResponseReturnValue | None:
        if user := authenticator.current():
            g.user, g.may_operate = user, authenticator.may_operate(user)
            return None
        here = f"{request.script_root}{request.full_path}".removesuffix("?") if request.method == "GET" else ""
        if config.serve.oidc and request.endpoint in ("pages.search", "pages.document") and bearer_token() is None:
            return redirect(url_for("sign_in.start", next=here))
        return sign_in_page(config.serve, here)

    @pages.context_processor
    def audit_notice() -> dict[str, object]:
        return {"audit": config.audit}

    @pages.get("/")
    def search() -> ResponseReturnValue:
        response = finder.search(params := SearchParams.parse(request.args))
        return render_template(
            "search.html",
            params=params,
            results=response.results,
            access=response.access,
            by_words_alone=bool(response.model_failure),
        )

    @pages.get("/help")
    def show_help() -> ResponseReturnValue:
        return render_template("help.html", has_downloads=config.serve.downloads)

    documents.add_routes(pages, finder)
    pages.register_blueprint(admin.routes(sources, finder))
    tokens.add_routes(pages, authenticator.tokens)
    return pages
