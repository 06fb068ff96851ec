"""`docferry auth`: signs in to a source's account, and stores the secret."""

import sys
from pathlib import Path

from connectors import SetupError, SignIn, registry
from docferry.cli.terminal import err, out, safe
from docferry.config.document import ConfigFile, Location
from docferry.config.load import load_part, names_a_file
from docferry.config.secrets import secrets_folder, write_private
from docferry.errors import UsageError


class _Terminal:
    def say(self, text: str) -> None:
        for line in text.split("\n"):
            out.print(safe(line), soft_wrap=True)

    def ask(self, question: str) -> str:
        err.print(f"{question}: ", end="")
        # Unbuffered, since a thread that waits inside Python's buffer would hold up the exit.
        answer = open(sys.stdin.fileno(), "rb", buffering=0, closefd=False).readline()  # noqa: SIM115
        if not answer.strip():
            raise SetupError("No answer was given.")
        return answer.decode(errors="replace")


def run(config_file: Path, name: str, *, team: bool) -> None:
    as_written = ConfigFile(config_file).read()
    try:
        written = as_written["sources"][name]
        type_name = written["type"]
    except (KeyError, TypeError):
        raise UsageError(f"{config_file} has no source named {name} with a `type`. Add it first.") from None
    kind = registry.connector_type(type_name) if type_name in registry.type_names() else None
    if not isinstance(kind, SignIn):
        raise UsageError(f"{name} is a {type_name} source, which needs no `docferry auth`.")
    key, is_file = kind.secret_setting, names_a_file(kind, kind.secret_setting)

    def is_irrelevant(location: Location) -> bool:
        """Ignore errors in other sections, and the lack of the very secret that is about to be made."""
        return location[:2] != ("sources", name)[: len(location)] or (location[2:] == (key,) and not is_file)

    settings = load_part(config_file, is_irrelevant).sources[name].settings
    secret = kind.sign_in(settings, _Terminal(), team=team)
    path = (is_file and getattr(settings, key)) or secrets_folder(config_file) / name
    write_private(path, secret)
    out.print()
    out.print(safe(f"Signed in. The secret is in {path}, which only you can read."), soft_wrap=True)
    if key in written and not is_file:
        out.print(safe(f"To use it, remove `{key}` from {name} in {config_file}.", "yellow"), soft_wrap=True)
    out.print("Next: docferry check")
