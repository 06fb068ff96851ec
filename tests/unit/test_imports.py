"""What the light modules load when they are imported."""

import subprocess
import sys


def test_content_and_settings_load_neither_tika_nor_a_parser():
    modules = ", ".join(f"pipelines.extract.{name}" for name in ("content", "settings", "fields", "kinds", "text"))
    command = [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"]

    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    heavy = ("tika", "urllib3", "chardet", "PIL", "pipelines.parsers.", "pipelines.extract.tika.client")
    assert [module for module in loaded if module.startswith(heavy)] == []


def test_the_search_service_loads_neither_flask_nor_tika():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, docferry.app.search; print(*sys.modules)"])

    assert {b"flask", b"tika", b"pipelines.extract.tika.client"}.isdisjoint(loaded.split())
