"""Finds out which user sent a request, from its bearer token or its session cookie."""

import hashlib
import hmac

from flask import request, session

from connectors.principals import domain_of
from docferry.app.access import AccessResolver
from docferry.app.suspensions import suspended_addresses
from docferry.app.tokens import Tokens
from docferry.app.users import User
from docferry.web.auth.sessions import Sessions
from docferry.wiring import Sources


def bearer_token() -> str | None:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return given.strip() if scheme.lower() == "bearer" else None


def is_same_secret(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


class Authenticator:
    def __init__(self, sources: Sources, token: str, session_secret: str) -> None:
        self._sources = sources
        self._sessions = Sessions(sources.interactive_catalog)
        self.tokens = Tokens(sources.interactive_catalog)
        self._resolver = AccessResolver(sources.config, sources.interactive_catalog)
        self._token = token
        # This goes into the operator's cookie, so that a new token ends the sessions that the old one began.
        self._token_mark = hmac.new(session_secret.encode(), token.encode(), hashlib.sha256).hexdigest()

    def is_operator_token(self, token: str | None) -> bool:
        return token is not None and is_same_secret(token, self._token)

    def opens_metrics(self, token: str | None) -> bool:
        own = self._sources.config.serve.metrics_token
        return self.is_operator_token(token) or bool(own and token and is_same_secret(token, own.get_secret_value()))

    def has_operators_secret(self) -> bool:
        """Whether the request has the operator's token, or a cookie that it began. This needs no cluster.

        The cookie's session may have ended, so this is only enough for telling why the cluster does not answer.
        """
        has_cookie = session.get("operator") == self._token_mark and "is_ending" not in session
        typed = request.form.get("token", "").strip() if request.blueprint == "sign_in" else None
        return has_cookie or self.is_operator_token(bearer_token() or typed)

    def admits(self, email: str) -> bool:
        """Whether this address is at one of the domains that may sign in."""
        oidc = self._sources.config.serve.oidc
        return oidc is not None and domain_of(email) in oidc.domains

    def is_suspended(self, email: str) -> bool:
        return email in suspended_addresses(self._sources.interactive_catalog())

    def may_operate(self, user: User) -> bool:
        """Whether the user may open the operator's pages. A person's token never does, only their own sign-in."""
        if not user.email:
            return True
        is_named = user.email in self._sources.config.serve.operators and bearer_token() is None
        return is_named and not self._resolver.resolve(user).is_suspended

    def sign_in(self, user: User) -> None:
        if self._by_cookie() == user:
            return  # Another tab was first, and may be loading its page with that session.
        self.sign_out()  # The cookie is about to be replaced, and nothing could end its session afterwards.
        session["id"] = self._sessions.start(user.email)
        session.update({"email": user.email} if user.email else {"operator": self._token_mark})
        session.permanent = True

    def sign_out(self) -> None:
        """End this browser's session. If the cluster fails, the cookie opens no page but still allows another try."""
        if "id" in session:
            session["is_ending"] = True
            self._sessions.end(session.get("email"), session["id"])
        session.clear()

    def current(self) -> User | None:
        if (token := bearer_token()) is not None:
            user = User(None) if self.is_operator_token(token) else self._by_token(token)
        else:
            user = self._by_cookie()
        return None if user and user.email and self.is_suspended(user.email) else user

    def _by_token(self, token: str) -> User | None:
        """A token that a person has made for themselves works only for as long as they may sign in."""
        info = self.tokens.find(token)
        return User(info.email) if info and (info.made_by_operator or self.admits(info.email)) else None

    def _by_cookie(self) -> User | None:
        if "id" not in session or "is_ending" in session:
            return None
        email = session.get("email")
        is_admitted = self.admits(email) if email else session.get("operator") == self._token_mark
        return User(email) if is_admitted and self._sessions.is_open(email, session["id"]) else None
