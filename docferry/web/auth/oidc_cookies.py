"""What a browser remembers between visits to the provider: its unfinished sign-ins, and whether to prompt."""

from dataclasses import astuple
from datetime import timedelta

from flask import Response, after_this_request, current_app, request
from itsdangerous import BadData, URLSafeTimedSerializer

from docferry.web.auth.oidc import AuthorizationRequest

# One cookie for each sign-in, since tabs that start at the same moment would overwrite a shared one.
PENDING_PREFIX = "docferry-pending-"
PENDING_TIMEOUT = timedelta(hours=1)
MAX_PENDING_BYTES = 5000  # Of them all together. Proxies commonly refuse a header of 8 KB.
PROMPT = "docferry-prompt"
PROMPT_LIFETIME = timedelta(days=400)  # The most that browsers allow, since a provider may remember as long.


def save_pending(authorization: AuthorizationRequest, back_to: str) -> None:
    """Remember a sign-in that is leaving for the provider, and drop the oldest ones that no longer fit."""
    name, value = PENDING_PREFIX + authorization.state, _serializer().dumps([astuple(authorization), back_to])
    _set(name, value, PENDING_TIMEOUT)
    size = len(name) + len(value)
    for older in reversed(_pending_names()):  # Browsers send the oldest first.
        size += len(older) + len(request.cookies[older])
        if size > MAX_PENDING_BYTES:
            _delete(older)


def pop_pending(state: str) -> tuple[AuthorizationRequest, str] | None:
    """Return the sign-in with this state and the page to go back to, once, if this browser began it."""
    if (name := PENDING_PREFIX + state) not in request.cookies:
        return None
    _delete(name)
    try:
        values, back_to = _serializer().loads(request.cookies[name], max_age=int(PENDING_TIMEOUT.total_seconds()))
    except BadData:
        return None
    return AuthorizationRequest(*values), back_to


def clear_pending() -> None:
    for name in _pending_names():
        _delete(name)


def must_prompt() -> bool:
    """Whether the provider has to ask who is there, rather than let in whoever it remembers."""
    return PROMPT in request.cookies


def require_prompt() -> None:
    _set(PROMPT, "1", PROMPT_LIFETIME)


def clear_prompt() -> None:
    _delete(PROMPT)


def _pending_names() -> list[str]:
    return [name for name in request.cookies if name.startswith(PENDING_PREFIX)]


def _serializer() -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt=PENDING_PREFIX)


def _set(name: str, value: str, lifetime: timedelta) -> None:
    @after_this_request
    def set_cookie(response: Response) -> Response:
        is_secure = current_app.config["SESSION_COOKIE_SECURE"]
        response.set_cookie(name, value, lifetime, secure=is_secure, httponly=True, samesite="Lax")
        return response


def _delete(name: str) -> None:
    _set(name, "", timedelta(0))
