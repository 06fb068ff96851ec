"""What the light modules load when they are imported."""

import subprocess
import sys

from docferry.extras import MODULES


def test_content_and_settings_load_neither_tika_nor_a_parser():
    modules = ", ".join(f"pipelines.extract.{name}" for name in ("content", "settings", "fields", "kinds", "text"))
    command = [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"]

    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    heavy = ("tika", "urllib3", "chardet", "PIL", "pipelines.parsers.", "pipelines.extract.tika.client")
    assert [module for module in loaded if module.startswith(heavy)] == []


def test_the_search_service_loads_neither_flask_nor_tika():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, docferry.app.search; print(*sys.modules)"])

    assert {b"flask", b"tika", b"pipelines.extract.tika.client"}.isdisjoint(loaded.split())


def test_every_command_and_the_web_source_load_with_no_extra_installed():
    of_extras = [*MODULES.values(), "a2wsgi", "botocore", "huggingface_hub", "numpy", "smbprotocol"]
    script = f"""
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys({of_extras}))
import connectors.web, docferry.cli, docferry.service
for module in pkgutil.walk_packages(docferry.cli.__path__, "docferry.cli."):
    importlib.import_module(module.name)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
