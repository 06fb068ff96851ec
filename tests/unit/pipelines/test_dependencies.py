"""Which changes of settings and tools make a file due to be read again."""

import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from pipelines.extract.content import Content
from pipelines.extract.context import ExtractionContext
from pipelines.extract.dependencies import Dependencies, missing_tools
from pipelines.extract.extractor import Extractor
from pipelines.extract.result import ParseResult
from pipelines.extract.settings import ExtractionSettings

TIKA = SimpleNamespace(has_ocr=lambda languages: True)
SETTINGS = {
    "passwords": ["anchor"],
    "fields": {"deck": "Deck", "id": {"xpath": "/a/@id"}},
    "converters": [{"types": ["image/*"], "command": ["convert", "{file}"]}],
}
# Commit 763e9d0 stores these under the settings above. Another spelling would make an upgrade read files again.
STORED = [
    "text=on",
    "thumbnails=on",
    "max_file_size=100000000",
    "max_text_size=2000000",
    "timeout=120",
    "fields=5c23431c8bbc",
    "xpaths=4916b675eee6",
    "passwords=4309",
    "ocr_of_scans=eng",
    "ocr_of_pictures=off",
    "program:absent-program=off",
    "converters:image/png=0a6559bff2fa",
    "converters:text/plain=off",
]


def dependencies(**settings):
    return Dependencies(TIKA, ExtractionSettings(**settings))


@pytest.mark.parametrize("condition", STORED)
def test_a_condition_is_spelt_as_earlier_releases_stored_it(condition):
    assert dependencies(**SETTINGS).condition(condition.rpartition("=")[0]) == condition


@pytest.mark.parametrize(
    ("condition", "settings", "is_outdated"),
    [
        ("max_text_size=1000", {"max_text_size": 1001}, True),
        ("max_text_size=1000", {"max_text_size": 999}, False),
        ("ocr_of_scans=off", {}, True),
        ("ocr_of_scans=eng", {"ocr_language": "deu"}, True),
        ("ocr_of_scans=eng", {"ocr": "none"}, False),
        ("thumbnails=on", {"thumbnails": False}, True),
        (f"program:{sys.executable}=off", {}, True),
        ("program:absent-program=on", {}, False),
        ("pillow-heif=off", {}, True),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_higher_limit_or_a_new_tool_outdates_a_condition(condition, settings, is_outdated):
    assert bool(dependencies(**settings).changed([condition])) == is_outdated


def test_only_tools_count_as_missing():
    conditions = ["program:antiword=off", "pillow-heif=off", "ocr_of_scans=eng", "thumbnails=off"]

    assert missing_tools(conditions) == {"program:antiword", "pillow-heif"}


def test_a_source_with_only_thumbnails_reads_a_heic_again_once_it_can(monkeypatch):
    settings = ExtractionSettings(text=False)
    waiting = Content("disabled", "", conditions=["pillow-heif=off", "text=off", "thumbnails=on"])

    assert Extractor(TIKA, settings).revised(waiting) is None
    assert "pillow-heif" in Extractor(TIKA, settings).available_tools()
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert Extractor(TIKA, settings).revised(waiting).conditions == waiting.conditions


def test_a_file_that_runs_out_of_time_depends_on_the_timeout():
    fresh = ExtractionContext(TIKA, ExtractionSettings(timeout="1h"), dependencies(timeout="1h"))
    late, result = replace(fresh, started_at=time.monotonic() - 3601), ParseResult("text/plain")

    assert not fresh.is_out_of_time(result, "the end")
    assert late.is_out_of_time(result, "the end")
    assert (result.problem.status, late.conditions) == ("truncated", {"timeout=3600"})
