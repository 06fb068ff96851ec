"""Telling a title and an owner from a placeholder, a line of syntax and a program."""

import pytest

from pipelines.extract.content import Content
from pipelines.extract.fields import owner_of, public_fields
from pipelines.extract.text.first_line import title_of


def title_with(stored):
    return public_fields(Content("ok", "", properties={"title": [stored]}, lead="Lead"), "a.pdf")["title"]


@pytest.mark.parametrize(
    "stored",
    [
        *("Untitled", "untitled-2", "Untitled document", "(no title)", "Sheet1", "Sheet 2", "Slide 1", "Tabelle1"),
        *("PowerPoint Presentation", "PowerPoint-Präsentation", "Présentation PowerPoint", "Презентация PowerPoint"),
        *(
            "Prezentacja programu PowerPoint",
            "PowerPoint プレゼンテーション",
            "PowerPoint 演示文稿",
            "無題のドキュメント",
        ),
        *("Documento sin título", "제목 없음", "Παρουσίαση του PowerPoint", "Munkafüzet1", "Click to add title"),
        *("Microsoft Word - Document1", "Microsoft Word - draft v3.doc", "thesis.dvi"),
    ],
)
def test_a_placeholder_is_no_title(stored):
    assert title_with(stored) == "Lead"


@pytest.mark.parametrize(
    "stored",
    ["PowerPoint tips", "Untitled works of 1960", "Presentation 2025", "Q1", "Plan", "Node.js", "Dodo", "文書管理規程"],
)
def test_a_title_that_resembles_a_placeholder_stays(stored):
    assert title_with(stored) == stored


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\nlayout: page\ntitle: 'Fees: 2026'\n---\n# Other", "Fees: 2026"),
        ('+++\r\ntitle = "Fees"\r\n+++\r\nText', "Fees"),
        ("---\nlayout: page\n---\n\n## Fees ##\n", "Fees"),
        ("<!-- generated -->\n[![build](a.svg)](b)\n# Fees", "Fees"),
        ("Fees,,,\n1,2,3,4", "Fees"),
        ("Name\tPort\tFee", None),
        ("-----\nFees\n-----\n", "Fees"),
        *((line, line) for line in ("Minutes: 3 May", "Fees, dues, and tolls", "[Draft] Fees", "1,250,000 reasons")),
        *((line, None) for line in ('{\n "cells": [', "#!/bin/sh", "<?php", "import os", "[core]", "PORT=80")),
        *((line, None) for line in ("id,name,amount", "version: 3", "\\documentclass{book}", "int main() {")),
    ],
)
def test_a_text_is_titled_by_its_front_matter_or_first_line_but_not_by_syntax(text, title):
    assert title_of(text) == title


@pytest.mark.parametrize(
    ("authors", "owner"),
    [
        *(([name], None) for name in ("openpyxl", "python-docx", "Apache POI", "Microsoft Office User", "Admin")),
        *(
            ([name], None)
            for name in ("Windows ユーザー", "Пользователь Windows", "PScript5.dll Version 5.2", "Inky 3")
        ),
        *(([name], name) for name in ("Ann Word", "Accounts office", "Di Canvas")),
        (["openpyxl", "Ann Lee"], "Ann Lee"),
    ],
)
def test_a_program_is_no_owner(authors, owner):
    assert owner_of(Content("ok", "", properties={"author": authors, "pdf:producer": ["Inky 3"]})) == owner
