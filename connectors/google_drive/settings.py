from pathlib import Path
from typing import Literal

from pydantic import HttpUrl

from connectors import ConnectorSettings


class ExportFormats(ConnectorSettings, frozen=True):
    """The format in which each kind of Google file is read. CSV is left out, since it has the first sheet only."""

    document: Literal["pdf", "docx", "odt", "rtf", "html", "markdown", "txt"] = "pdf"
    spreadsheet: Literal["xlsx", "ods", "pdf"] = "xlsx"  # A PDF cuts text off at the edge of its cell.
    presentation: Literal["pdf", "pptx", "odp", "txt"] = "pdf"
    drawing: Literal["pdf", "svg"] = "pdf"


class DriveSettings(ConnectorSettings, frozen=True):
    credentials_file: Path
    export: ExportFormats = ExportFormats()
    endpoint: HttpUrl | None = None
