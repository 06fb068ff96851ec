"""`docferry token`: makes, lists and revokes the bearer tokens that act as one person."""

from datetime import timedelta
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from docferry.app.tokens import DEFAULT_LIFETIME, Tokens
from docferry.app.users import User
from docferry.cli.terminal import local_time, out, print_json, print_table, safe
from docferry.config import load_config
from docferry.errors import UsageError
from docferry.wiring import open_catalog
from pipelines.settings import Duration


def create(config_file: Path, email: str, name: str, expires: str | None) -> None:
    """Prints only the token, so that a script can capture it."""
    address, lifetime = str(User.parse(email).email), _duration(expires) if expires else DEFAULT_LIFETIME
    print(_tokens(config_file).create(address, name, lifetime, by_operator=True))


def show(config_file: Path, email: str | None, *, as_json: bool) -> None:
    tokens = _tokens(config_file).held_by(User.parse(email).email)
    if as_json:
        print_json([token.model_dump(mode="json", exclude={"hash"}) for token in tokens])
    elif tokens:
        rows = ([one.id, one.email, one.name, local_time(one.created_at), local_time(one.expires_at)] for one in tokens)
        print_table(["Id", "Acts as", "Name", "Made", "Expires"], rows)
    else:
        out.print("There are no tokens.")


def revoke(config_file: Path, given: str) -> None:
    """`given` is a token's id or, as when one has leaked, the token itself."""
    tokens, given = _tokens(config_file), given.strip()
    if not (token := tokens.find(given) or next((one for one in tokens.held_by(None) if one.id == given), None)):
        raise UsageError("There is no such token, or it has expired. `docferry token list` shows the ids.")
    tokens.revoke(token)
    out.print(safe(f"Revoked the token {token.id} of {token.email}."))


def _tokens(config_file: Path) -> Tokens:
    catalog = open_catalog(load_config(config_file, with_sources=False))
    return Tokens(lambda: catalog)


def _duration(text: str) -> timedelta:
    try:
        return TypeAdapter[timedelta](Duration).validate_python(text)
    except ValidationError:
        raise UsageError("--expires should be a time of up to a year in s, m, h or d, such as 12h or 30d.") from None
