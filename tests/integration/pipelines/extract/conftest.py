from functools import cache

import pytest

from pipelines.extract.settings import TikaSettings
from pipelines.extract.tika.pool import Tika


@pytest.fixture(scope="session")
def has_ocr(services):
    return cache(Tika(TikaSettings(url=services.addresses()["tika"])).has_ocr)


@pytest.fixture
def extract(extract, has_ocr, monkeypatch):
    """Extract a file's bytes. Tika is asked only once whether it has OCR, since each answer starts Tesseract."""
    monkeypatch.setattr(Tika, "has_ocr", staticmethod(has_ocr))
    return extract
