"""Installs programs by package name, so that mirrors work, and checks them against pinned hashes."""

import asyncio
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import structlog

from docferry.errors import ServiceError

log = structlog.get_logger()


@dataclass(frozen=True)
class MavenPackage:
    """One file on Maven Central, with its expected hash."""

    group: str
    name: str
    version: str
    packaging: str
    sha256: str

    def fetch(self, into: Path) -> Path:
        """Download the file into a folder, check its hash, and return its path."""
        from jgo.maven import MavenContext

        mirror = os.environ.get("DOCFERRY_MAVEN_REPOSITORY")
        maven = MavenContext(
            repo_cache=into, remote_repos={"mirror": mirror.rstrip("/")} if mirror else None, timeout=120
        )
        with _downloading(self.name, "Maven Central", "DOCFERRY_MAVEN_REPOSITORY"):
            release = maven.project(self.group, self.name).at_version(self.version)
            path: Path = release.artifact(packaging=self.packaging).resolve()
        with path.open("rb") as file:
            _check(self.name, hashlib.file_digest(file, "sha256").digest(), self.sha256)
        return path


@dataclass(frozen=True)
class CondaPackage:
    """A package on conda-forge."""

    name: str
    version: str
    sha256: str | None = None
    """With a hash, just that file is installed. Without, it is the build for this platform and all that it needs."""

    def install(self, prefix: Path, cache: Path, final_prefix: Path | None = None) -> None:
        """Install the package into `prefix`. `final_prefix` is where that folder will be moved afterwards."""
        with _downloading(self.name, "conda-forge", "DOCFERRY_CONDA_CHANNEL"):
            asyncio.run(self._install(prefix, cache, final_prefix))

    async def _install(self, prefix: Path, cache: Path, final_prefix: Path | None) -> None:
        import rattler
        from rattler.networking.middleware import AuthenticationMiddleware, RetryMiddleware

        channels, specs = [os.environ.get("DOCFERRY_CONDA_CHANNEL") or "conda-forge"], [f"{self.name} {self.version}.*"]
        client = rattler.Client([RetryMiddleware(3), AuthenticationMiddleware()])
        gateway = rattler.Gateway(cache_dir=cache / "index", client=client)
        if self.sha256:
            found = await gateway.query(channels, ["noarch"], specs, recursive=False)
            # rattler checks a download against its record's hash, so the record is all that we need to check.
            records = [record for subdir in found for record in subdir if record.sha256 == bytes.fromhex(self.sha256)]
            _check(self.name, records[0].sha256 if records else None, self.sha256)
        else:
            records = await rattler.solve(channels, specs, gateway, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(
            records, prefix, cache, client=client, show_progress=False, alternative_target_prefix=final_prefix
        )


@contextmanager
def installing(target: Path) -> Iterator[tuple[Path, Path]]:
    """Yield a path to build at and a folder for downloads. The target appears whole or not at all."""
    target.parent.mkdir(exist_ok=True)
    for leftover in target.parent.glob(".installing-*"):
        shutil.rmtree(leftover)
    with TemporaryDirectory(prefix=".installing-", dir=target.parent) as work:
        yield Path(work, "built"), Path(work, "downloads")
        Path(work, "built").rename(target)


@contextmanager
def _downloading(name: str, registry: str, mirror_variable: str) -> Iterator[None]:
    log.info("Downloading", package=name, source=registry)
    try:
        yield
    except ServiceError:
        raise
    except Exception as error:  # Neither library has a base class for its errors.
        # Their text is not repeated, since a mirror's address can hold a password.
        raise ServiceError(
            f"Cannot download {name} from {registry} ({type(error).__name__}). Check the network, name a mirror in "
            f"{mirror_variable}, or configure `elasticsearch` and `tika` so that nothing is downloaded."
        ) from error


def _check(name: str, digest: bytes | None, expected: str) -> None:
    if digest != bytes.fromhex(expected):
        raise ServiceError(
            f"The download of {name} does not have the expected SHA-256, so it was not installed. "
            "Check any mirror or proxy that you use."
        )
