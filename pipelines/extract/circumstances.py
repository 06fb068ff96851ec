"""Tells which stored outcomes would be different today.

An outcome records only what made a difference to it, as `name=value`. A scan records how OCR was set, a locked file
which passwords were tried, and a plain memo next to nothing. So a change reaches just the files that it affects.
"""

import hashlib
import shutil
import threading
from collections.abc import Collection

from pipelines.extract import converters
from pipelines.extract.settings import ExtractionSettings
from pipelines.extract.tika import Tika

OFF = "off"
LIMITS = ("max_file_size", "max_text_size", "timeout")
# When one of these goes away, the text that it gave is kept.
AIDS = ("ocr_of_scans", "ocr_of_pictures", "program")


class Circumstances:
    def __init__(self, tika: Tika, settings: ExtractionSettings) -> None:
        self._tika = tika
        self._settings = settings
        self._values: dict[str, str] = {}
        self._lock = threading.Lock()

    def condition(self, name: str) -> str:
        return f"{name}={self._value(name)}"

    def has(self, aid: str) -> bool:
        return self._value(aid) != OFF

    def aids(self) -> frozenset[str]:
        """All that there are here."""
        programs = (f"program:{row.command[0]}" for row in (*converters.TABLE, *self._settings.converters))
        return frozenset(filter(self.has, ("ocr_of_scans", "ocr_of_pictures", *programs)))

    def changed(self, conditions: Collection[str]) -> set[str]:
        """The names of those that no longer hold."""
        return {name for name, _, value in (one.rpartition("=") for one in conditions) if not self._holds(name, value)}

    def _holds(self, name: str, then: str) -> bool:
        now = self._value(name)
        if name in LIMITS:
            return float(now) <= float(then)
        return now == then or (now == OFF and name.startswith(AIDS))

    def _value(self, name: str) -> str:
        with self._lock:
            if name not in self._values:
                self._values[name] = self._find_out(name)
            return self._values[name]

    def _find_out(self, name: str) -> str:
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
                # Slow to try, and too short to confirm a guess.
                passwords = sorted(password.get_secret_value() for password in settings.passwords)
                return hashlib.scrypt(repr(passwords).encode(), salt=b"docferry", n=2**14, r=8, p=1, dklen=2).hex()
            case ("ocr_of_scans" | "ocr_of_pictures", _, _):
                is_wanted = settings.ocr == "all" or (settings.ocr, name) == ("scans", "ocr_of_scans")
                return settings.ocr_language if is_wanted and self._tika.has_ocr(settings.ocr_language) else OFF
            case ("program", _, program):
                return "on" if shutil.which(program) else OFF
            case ("converters", _, mime_type):
                return _digest([(one.command, one.gives) for one in converters.of(mime_type, settings.converters)])
        return "unknown"


def missed_aids(conditions: Collection[str]) -> set[str]:
    """Those for which an outcome had a use, and which were not there."""
    return {one.removesuffix(f"={OFF}") for one in conditions if one.startswith(AIDS) and one.endswith(f"={OFF}")}


def _digest(setting: Collection[object]) -> str:
    return hashlib.sha256(repr(setting).encode()).hexdigest()[:12] if setting else OFF
