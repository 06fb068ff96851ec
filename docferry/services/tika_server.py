"""The local Tika server."""

from pathlib import Path
from xml.sax.saxutils import escape

from docferry.services.account import Account
from docferry.services.daemon import HOST
from docferry.services.packages import MavenPackage, installing
from docferry.services.service import Service, answers, java_options

TIKA = MavenPackage(
    "org.apache.tika",
    "tika-server-standard",
    "3.3.2",
    "jar",
    "cdbe7fde72583dec8528f9c0ed962cacb7f6624f9900b1f733df638410f77540",
)
# A simple collector and compiler leave the cores to the parsers, which pays off in all but the longest jobs.
TUNING = ["-Xmx2g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


class TikaServer(Service):
    """A small parent process starts the server, and restarts it when a file makes it hang or run out of memory."""

    key = "tika"
    title = "Tika server"

    def prepare(self, java: Path, run: Path, port: int, account: Account) -> list[str]:
        jar = self.home.services / "programs" / f"tika-{TIKA.version}.jar"
        if not jar.exists():
            with installing(jar) as (built, downloads):
                TIKA.fetch(downloads).rename(built)
        options = "".join(f"<arg>{escape(option)}</arg>" for option in [*java_options(run), *TUNING])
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
