"""Tracks the settings and tools that an extraction depended on, to tell when a file must be read again.

Each dependency is stored with the content as a condition, `name=value`, and only if it made a difference. A scan
records how OCR was set, a locked file which passwords were tried, and a plain memo next to nothing. So a change reaches
just the files that it affects. Conditions are stored in the index, so their spelling cannot change.
"""

import hashlib
import shutil
import threading
from collections.abc import Collection

from pipelines.extract.settings import ExtractionSettings
from pipelines.extract.tika.pool import Tika
from pipelines.parsers import heif

OFF = "off"
LIMITS = ("max_file_size", "max_text_size", "timeout")
OCR_OF_SCANS, OCR_OF_PICTURES = "ocr_of_scans", "ocr_of_pictures"
HEIF_DECODER = "pillow-heif"
# A tool is something optional that reads more of a file. When one goes away, the text that it gave is kept.
TOOLS = (OCR_OF_SCANS, OCR_OF_PICTURES, HEIF_DECODER, "program")


class Dependencies:
    """The current value of each setting and tool, worked out on first use and then cached."""

    def __init__(self, tika: Tika, settings: ExtractionSettings) -> None:
        self._tika = tika
        self._settings = settings
        self._values: dict[str, str] = {}
        self._lock = threading.Lock()

    def condition(self, name: str) -> str:
        """The condition to store for this dependency, as `name=value`."""
        return f"{name}={self._value(name)}"

    def has(self, tool: str) -> bool:
        return self._value(tool) != OFF

    def changed(self, conditions: Collection[str]) -> set[str]:
        """The names of the stored conditions that are out of date."""
        split = (condition.rpartition("=") for condition in conditions)
        return {name for name, _, value in split if not self._is_current(name, value)}

    def _is_current(self, name: str, recorded: str) -> bool:
        """Whether content that was stored with this value still stands. It does if a limit fell or a tool went away."""
        current = self._value(name)
        if name in LIMITS:
            return float(current) <= float(recorded)
        return current == recorded or (current == OFF and name.startswith(TOOLS))

    def _value(self, name: str) -> str:
        with self._lock:
            if name not in self._values:
                self._values[name] = self._compute(name)
            return self._values[name]

    def _compute(self, name: str) -> str:
        settings = self._settings
        match name.partition(":"):
            case ("text" | "thumbnails", _, _):
                return "on" if getattr(settings, name) else OFF
            case ("max_file_size" | "max_text_size", _, _):
                return f"{getattr(settings, name):d}"
            case ("timeout", _, _):
                return f"{settings.timeout.total_seconds():g}"
            case ("fields", _, _):
                return _digest({name: field.model_dump() for name, field in sorted(settings.fields.items())})
            case ("xpaths", _, _):
                return _digest(settings.xpaths)
            case ("passwords", _, _):
                # The hash is stored, so it is slow to compute, and too short to confirm a guessed password.
                passwords = sorted(password.get_secret_value() for password in settings.passwords)
                return hashlib.scrypt(repr(passwords).encode(), salt=b"docferry", n=2**14, r=8, p=1, dklen=2).hex()
            case ("ocr_of_scans" | "ocr_of_pictures", _, _):
                is_wanted = settings.ocr == "all" or (settings.ocr, name) == ("scans", "ocr_of_scans")
                return settings.ocr_language if is_wanted and self._tika.has_ocr(settings.ocr_language) else OFF
            case ("program", _, program):
                return "on" if shutil.which(program) else OFF
            case ("pillow-heif", _, _):
                return "on" if heif.is_installed() else OFF
            case ("converters", _, mime_type):
                return _digest([(one.command, one.gives) for one in settings.converters_for(mime_type)])
        return "unknown"


def missing_tools(conditions: Collection[str]) -> set[str]:
    """The tools that an extraction would have used, had they been installed and switched on."""
    return {one.removesuffix(f"={OFF}") for one in conditions if one.startswith(TOOLS) and one.endswith(f"={OFF}")}


def _digest(setting: Collection[object]) -> str:
    return hashlib.sha256(repr(setting).encode()).hexdigest()[:12] if setting else OFF
