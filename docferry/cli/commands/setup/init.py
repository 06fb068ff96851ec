"""`docferry init`: writes a configuration to start from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import yaml

from docferry.cli.terminal import out, safe
from docferry.errors import UsageError

DEFAULT_FOLDER = "./documents"


def run(config_file: Path, folder: Path | None) -> None:
    if folder and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    text = files("docferry.config").joinpath("template.yml").read_text("utf-8")
    if folder:
        text = text.replace(DEFAULT_FOLDER, _quoted(folder.resolve()))
    with writing():
        write_config(config_file, text)
        folder = folder or config_file.parent / DEFAULT_FOLDER
        folder.mkdir(exist_ok=True)
    out.print(safe(f"Wrote {config_file}, which indexes the folder {folder}."), soft_wrap=True)
    out.print("Add your other sources to it, then run `docferry check` and `docferry sync`.")


def write_config(config_file: Path, text: str) -> None:
    """Create the file as a private one, since people paste secrets into it."""
    with open(config_file, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(text)


@contextmanager
def writing() -> Iterator[None]:
    """Turn a failure to write a file into a message."""
    try:
        yield
    except FileExistsError as error:
        raise UsageError(f"{error.filename} exists already. Edit it, or name another file with -c.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename or 'a file'} ({error.strerror}).") from None


def _quoted(folder: Path) -> str:
    text = str(folder).replace("${", "$${")
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=10_000).strip()
