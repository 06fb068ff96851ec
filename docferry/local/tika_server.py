"""The local Tika server."""

import os
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

from docferry.local.account import Account
from docferry.local.daemon import HOST
from docferry.local.packages import MavenPackage, installing
from docferry.local.service import LOG_TO_CONSOLE, Service, answers, java_options

TIKA = MavenPackage(
    "org.apache.tika",
    "tika-server-standard",
    "3.3.2",
    "jar",
    "cdbe7fde72583dec8528f9c0ed962cacb7f6624f9900b1f733df638410f77540",
)
# A simple collector leaves the cores to the parsers. The optimising compiler stays: it pays after some 2,000 files.
TUNING = ["-Xmx2g", "-XX:+UseSerialGC"]
# By default it logs every request, for as long as it runs.
LOG_WARNINGS = LOG_TO_CONSOLE.replace("rootLogger.level = info", "rootLogger.level = warn")
SAW_TESSERACT = "saw-tesseract"


class TikaServer(Service):
    """A small parent process starts the server, and restarts it when a file makes it hang or run out of memory."""

    key = "tika"
    title = "Tika server"

    def environment(self) -> dict[str, str]:
        folders = [os.defpath, *([os.path.dirname(found)] if (found := shutil.which("tesseract")) else [])]
        # Several Tesseracts at once crawl if each takes every core.
        return {"PATH": os.pathsep.join(folders), "OMP_THREAD_LIMIT": "1"}

    def is_usable(self) -> bool:
        """Tika looks for Tesseract only as it starts."""
        return super().is_usable() and ((self.run / SAW_TESSERACT).exists() or not shutil.which("tesseract"))

    def prepare(self, java: Path, run: Path, port: int, account: Account) -> list[str]:
        jar = self.home.services / "programs" / f"tika-{TIKA.version}.jar"
        if not jar.exists():
            with installing(jar) as (built, downloads):
                TIKA.fetch(downloads).rename(built)
        if shutil.which("tesseract"):
            (run / SAW_TESSERACT).touch()
        (logging := run / "log4j2.properties").write_text(LOG_WARNINGS)
        options = "".join(
            f"<arg>{escape(option)}</arg>"
            for option in [*java_options(run), *TUNING, f"-Dlog4j2.configurationFile={logging}"]
        )
        (run / "tika.xml").write_text(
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
            str(run / "tika.xml"),
        ]

    def is_ready(self, url: str) -> bool:
        return answers(f"{url}/version")
