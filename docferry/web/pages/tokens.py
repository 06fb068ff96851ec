"""The page on which people make and revoke their tokens, and the operator everyone's."""

from datetime import timedelta

import structlog
from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from docferry.app.tokens import DEFAULT_LIFETIME, MAX_NAME_LENGTH, Tokens
from docferry.app.users import User
from docferry.errors import UsageError
from docferry.web.auth.authenticator import bearer_token

log = structlog.get_logger()

LIFETIMES = {str(days): timedelta(days=days) for days in (7, 30, DEFAULT_LIFETIME.days, 365)}


def add_routes(pages: Blueprint, tokens: Tokens) -> None:
    def page(**news: str) -> str:
        return render_template(
            "tokens.html",
            tokens=tokens.held_by(_manager().email),
            lifetimes=LIFETIMES,
            chosen=request.form.get("days", str(DEFAULT_LIFETIME.days)),
            max_name_length=MAX_NAME_LENGTH,
            **news,
        )

    @pages.get("/tokens")
    def list_tokens() -> ResponseReturnValue:
        return page()

    @pages.post("/tokens")
    def create_token() -> ResponseReturnValue:
        manager, lifetime = _manager(), LIFETIMES.get(request.form.get("days", ""), DEFAULT_LIFETIME)
        try:
            email = str(manager.email or User.parse(request.form.get("email", "")).email)
            token = tokens.create(email, request.form.get("name", ""), lifetime, by_operator=not manager.email)
        except UsageError as error:
            return page(problem=str(error)), 400
        log.info("A token was made", acts_as=email, by=manager.email or "the operator")
        return page(new_token=token)

    @pages.post("/tokens/revoke")
    def revoke_token() -> ResponseReturnValue:
        for token in tokens.held_by(_manager().email):
            if token.id == request.form.get("id"):
                tokens.revoke(token)
                log.info("A token was revoked", acts_as=token.email, by=g.user.email or "the operator")
        return redirect(url_for(".list_tokens"), 303)


def _manager() -> User:
    """Return the user, unless they came by a token, which could otherwise outlive its expiry by making another."""
    user: User = g.user
    if user.email and bearer_token() is not None:
        abort(403, "A token cannot make or revoke tokens. Sign in to do that.")
    return user
