"""Signs in through a site's form, and tests whether a login works."""

import threading

from lxml.html import FormElement

from connectors import SourceError
from connectors.web.fetch import MAX_SIZE
from connectors.web.parsers import markup
from connectors.web.settings import LoginForm, WebSettings
from connectors.web.site import Site

REMEDY = "Check the source's `headers`, `username` and `password`, or `login_form`."


class Login:
    def __init__(self, site: Site, settings: WebSettings) -> None:
        self._site = site
        self._settings = settings
        self._lock = threading.Lock()
        self._has_signed_in = False

    def sign_in(self, *, anew: bool = False) -> None:
        with self._lock:
            if (form := self._settings.login_form) and (anew or not self._has_signed_in):
                self._site.forget_cookies()
                self._submit(form)
                self._has_signed_in = True

    def confirm(self) -> None:
        """Raise unless each page in `login_check` has its text."""
        for check in self._settings.login_check:
            response, body = self._site.follow(self._resolve(str(check.url)), MAX_SIZE)
            text = markup.parse(body, response.headers.get("Content-Type", "")).text_content()
            if response.status_code != 200:
                raise _lapsed(f"{check.url} answers HTTP {response.status_code}")
            if " ".join(check.text.split()) not in " ".join(text.split()):
                raise _lapsed(f"{check.url} lacks the text in `login_check`")

    def _submit(self, login: LoginForm) -> None:
        """The form is fetched first, for its cookie and its hidden fields."""
        response, body = self._site.follow(self._resolve(str(login.url)), MAX_SIZE)
        forms = markup.parse(body, response.headers.get("Content-Type", "")).iter("form")
        if not isinstance(form := next(filter(markup.has_password_field, forms), None), FormElement):
            raise SourceError(
                f"{login.url} has no form with a password field (HTTP {response.status_code}). Check `login_form.url`."
            )
        if unknown := login.fields.keys() - (names := set(form.inputs.keys())):
            raise SourceError(
                f"The form at {login.url} has no field {min(unknown)}. It has {', '.join(sorted(names))}."
            )
        buttons = form.xpath("(.//input[@type='submit'] | .//button[not(@type) or @type='submit'])[1][@name]")
        values = dict(form.form_values()) | {button.get("name"): button.get("value", "") for button in buttons}
        values |= {name: value.get_secret_value() for name, value in login.fields.items()}
        action = self._resolve(form.get("action", ""), response.url)
        response, body = self._site.follow(action, MAX_SIZE, "POST", data=values, headers={"Referer": response.url})
        if not response.ok or markup.has_password_field(markup.parse(body, response.headers.get("Content-Type", ""))):
            raise SourceError(f"The form at {login.url} refuses the login. Check `login_form.fields`.")

    def _resolve(self, link: str, base: str = "") -> str:
        if not (url := self._site.urls.resolve(link, base)):
            raise SourceError("The login form is sent to another host, and docferry asks none. Use `headers` instead.")
        return url


def _lapsed(sign: str) -> SourceError:
    return SourceError(f"The login does not work, so nothing was changed: {sign}. {REMEDY}")
