"""Small files that each show a kind of fault, with the query that must find them."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.conftest import CHECKOUT

CASES = Path(os.environ.get("DOCFERRY_CASES") or CHECKOUT.parent / "shared/cases")
NEED_OCR = {"pdf-garbage-text-layer", "scan-with-text-stamp"}


@pytest.mark.skipif(not CASES.is_dir(), reason="the cases are absent: set DOCFERRY_CASES to their folder")
@pytest.mark.parametrize("engine", ["pdfium", "tika"])
def test_every_case_is_found_and_titled_as_it_says(rig, folder, engine):
    cases = [json.loads(line) for line in (CASES / "cases.jsonl").read_bytes().splitlines()]
    cases = [case for case in cases if shutil.which("tesseract") or case["case"] not in NEED_OCR]
    # Cases with the same bytes share a file, since a search would merge their copies into one hit.
    folders, paths = {}, []
    for case in cases:
        data = (CASES / "files" / case["case"] / case["file"]).read_bytes()
        paths.append(f"/{folders.setdefault(data, len(folders))}/{case['file']}")
        folder.write(paths[-1], data)
    rig.add(folder, extraction={"pdf_engine": engine})

    rig.sync()

    titles = {path: document["title"] for path, document in rig.documents().items()}
    wrong = [
        case["case"]
        for case, path in zip(cases, paths, strict=True)
        if (path in rig.search(case["query"])) != case["found"] or ("title" in case and titles[path] != case["title"])
    ]
    assert not wrong, " ".join(wrong)
