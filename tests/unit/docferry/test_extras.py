"""The message for an extra that is not installed."""

import re

import pytest

from docferry import extras
from docferry.errors import UsageError
from tests.unit.docferry.test_licences import PROJECT


def test_the_command_keeps_the_extras_that_are_installed(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: module == "celery")

    extras.require_extra("workers", "It")
    with pytest.raises(UsageError, match=re.escape("pipx install --force '.[mcp,workers]'")):
        extras.require_extra("mcp", "It")


def test_every_extra_is_known():
    assert extras.MODULES.keys() == PROJECT["optional-dependencies"].keys() - {"dev"}
