"""The local Tika server."""

import os
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

from docferry.local.account import Account
from docferry.local.daemon import HOST
from docferry.local.packages import MavenPackage, installing
from docferry.local.service import LOG_TO_CONSOLE, Service, java_options, responds

TIKA = MavenPackage(
    "org.apache.tika",
    "tika-server-standard",
    "3.3.2",
    "jar",
    "cdbe7fde72583dec8528f9c0ed962cacb7f6624f9900b1f733df638410f77540",
)
# A simple collector leaves the cores to the parsers. The optimising compiler stays: it pays after some 2,000 files.
JVM_OPTIONS = ["-Xmx2g", "-XX:+UseSerialGC"]
# By default it logs every request, for as long as it runs.
LOG_WARNINGS = LOG_TO_CONSOLE.replace("rootLogger.level = info", "rootLogger.level = warn")
TESSERACT_MARKER = "saw-tesseract"


class TikaServer(Service):
    """The local Tika. Its small parent process restarts it when a file makes it hang or run out of memory."""

    key = "tika"
    title = "Tika server"

    def environment(self) -> dict[str, str]:
        folders = [os.defpath, *([os.path.dirname(found)] if (found := shutil.which("tesseract")) else [])]
        # Several Tesseracts at once crawl if each takes every core.
        return {"PATH": os.pathsep.join(folders), "OMP_THREAD_LIMIT": "1"}

    def is_usable(self) -> bool:
        """Whether it is running, and started after Tesseract was installed. Tika looks for that only as it starts."""
        return super().is_usable() and ((self.run_dir / TESSERACT_MARKER).exists() or not shutil.which("tesseract"))

    def prepare(self, java: Path, run_dir: Path, port: int, account: Account) -> list[str]:
        jar = self.home.services / "programs" / f"tika-{TIKA.version}.jar"
        if not jar.exists():
            with installing(jar) as (built, downloads):
                TIKA.fetch(downloads).rename(built)
        if shutil.which("tesseract"):
            (run_dir / TESSERACT_MARKER).touch()
        (logging := run_dir / "log4j2.properties").write_text(LOG_WARNINGS)
        options = "".join(
            f"<arg>{escape(option)}</arg>"
            for option in [*java_options(run_dir), *JVM_OPTIONS, f"-Dlog4j2.configurationFile={logging}"]
        )
        (run_dir / "tika.xml").write_text(
            f"""<properties><server><params>
                <javaPath>{escape(str(java))}</javaPath>
                <forkedJvmArgs>{options}</forkedJvmArgs>
            </params></server></properties>""",
            "utf-8",
        )
        return [
            "-Xmx64m",
            "-XX:+UseSerialGC",
            "-jar",
            str(jar),
            "-h",
            HOST,
            "-p",
            str(port),
            "-c",
            str(run_dir / "tika.xml"),
        ]

    def is_ready(self, url: str) -> bool:
        return responds(f"{url}/version")
