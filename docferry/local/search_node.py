"""The local search node, which is OpenSearch, since no package registry has a complete Elasticsearch."""

import shutil
from pathlib import Path

import yaml

from docferry.local.account import Account
from docferry.local.daemon import HOST
from docferry.local.packages import CondaPackage, MavenPackage, installing
from docferry.local.service import LOG_TO_CONSOLE, Service, responds

USERNAME = "docferry"
# A node that an earlier release started lacks this file, and is restarted, since it reads `path.repo` only then.
SNAPSHOTS_MARKER = "takes-snapshots"
OPENSEARCH = CondaPackage("opensearch", "2.19.1", "1eb67e52f08aef5c1c7f903edd46eb771a24cdc98051d91ae9821ab5a6c7cb3a")
PLUGINS = [
    MavenPackage("org.opensearch.plugin", name, "2.19.1.0", "zip", sha256)
    for name, sha256 in {
        "opensearch-security": "94a04f12ac6033902209fac1e4e512618d45beee604bbf0e42c3ed79c55220cf",
        "opensearch-knn": "eab8c9818865bc035212eab5068cdacae164baa09d4c152f49b736d6f6b0e85c",
    }.items()
]
# bin/opensearch would pass these. That script starts three JVMs to work them out, and fails on a path with a space.
JAVA_OPTIONS = [
    "-Xms256m",
    "-Xmx1g",
    "-XX:+UseG1GC",
    "-XX:G1HeapRegionSize=4m",  # With smaller regions, every long text would set off a collection of the whole heap.
    "--add-modules=jdk.incubator.vector",  # From Java 21 on, Lucene then compares vectors several times as fast.
    "-Djava.security.manager=allow",
    "-Djava.locale.providers=SPI,COMPAT",
    "-Djava.util.concurrent.ForkJoinPool.common.threadFactory="
    "org.opensearch.secure_sm.SecuredForkJoinWorkerThreadFactory",
    "-Djna.nosys=true",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dopensearch.distribution.type=tar",
]


class SearchNode(Service):
    """A single OpenSearch node that listens on loopback and demands a password."""

    key = "elasticsearch"
    title = "search node"

    def is_usable(self) -> bool:
        is_complete = self.home.password() is not None and not self._missing_plugins()
        return super().is_usable() and is_complete and (self.run_dir / SNAPSHOTS_MARKER).exists()

    def prepare(self, java: Path, run_dir: Path, port: int, account: Account) -> list[str]:
        from docferry.local import node_security  # It is slow to load, and needed only here.

        program, config = self._install(), run_dir / "config"
        data = (self.home.services / "data").resolve()  # It may be a link to another disk.
        for folder in (data, self.home.snapshots):
            folder.mkdir(exist_ok=True)
            account.take_ownership(folder)
        (run_dir / SNAPSHOTS_MARKER).touch()
        if not self.home.password():
            self.home.new_password()
        config.mkdir()
        settings = {
            "cluster.name": "docferry",
            "node.name": "local",
            "discovery.type": "single-node",
            "network.host": HOST,
            "http.port": port,
            "transport.port": 0,  # Any, since there is no other node.
            "path.data": str(data),
            "path.logs": str(run_dir / "logs"),
            "path.repo": [str(self.home.snapshots)],
            # The defaults are percentages, which stop writes on a large disk with plenty of room.
            "cluster.routing.allocation.disk.watermark.low": "1gb",
            "cluster.routing.allocation.disk.watermark.high": "500mb",
            "cluster.routing.allocation.disk.watermark.flood_stage": "250mb",
            **node_security.configure(config, USERNAME, self._password()),
        }
        (config / "opensearch.yml").write_text(yaml.safe_dump(settings))
        (config / "log4j2.properties").write_text(LOG_TO_CONSOLE)
        locations = [f"-Dopensearch.path.home={program}", f"-Dopensearch.path.conf={config}"]
        return [*JAVA_OPTIONS, *locations, "-cp", str(program / "lib/*"), "org.opensearch.bootstrap.OpenSearch"]

    def is_ready(self, url: str) -> bool:
        return responds(f"{url}/_cluster/health?wait_for_status=yellow&timeout=1s", self.credentials())

    def credentials(self) -> tuple[str, str]:
        return USERNAME, self._password()

    def _password(self) -> str:
        return self.home.password() or ""

    @property
    def _program(self) -> Path:
        return self.home.services / "programs" / f"opensearch-{OPENSEARCH.version}"

    def _missing_plugins(self) -> list[MavenPackage]:
        return [plugin for plugin in PLUGINS if not (self._program / "plugins" / plugin.name).exists()]

    def _install(self) -> Path:
        if not self._program.exists():
            with installing(self._program) as (built, downloads):
                OPENSEARCH.install(downloads / "prefix", downloads / "conda")
                (downloads / "prefix/libexec/opensearch").rename(built)
        for plugin in self._missing_plugins():
            with installing(self._program / "plugins" / plugin.name) as (built, downloads):
                shutil.unpack_archive(plugin.fetch(downloads), built)
        return self._program
