"""What importing `pipelines.extract` loads."""

import subprocess
import sys


def test_content_and_settings_load_neither_tika_nor_a_parser():
    modules = ", ".join(f"pipelines.extract.{name}" for name in ("content", "settings", "fields", "kinds", "text"))
    command = [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"]

    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    heavy = ("tika", "urllib3", "chardet", "PIL", "pipelines.parsers.", "pipelines.extract.tika.client")
    assert [module for module in loaded if module.startswith(heavy)] == []
