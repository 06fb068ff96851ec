"""Finds a Java that both services run on, or installs one."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from docferry.errors import ServiceError
from docferry.local.account import Account
from docferry.local.packages import CondaPackage, installing

SUPPORTED_VERSIONS = range(17, 24)  # The node needs the security manager, which Java 24 removed.
OPENJDK = CondaPackage("openjdk", "21")
SYSTEM_JAVAS = ("usr/lib/jvm/*/bin/java", "Library/Java/JavaVirtualMachines/*/Contents/Home/bin/java")


def find_java(programs: Path, account: Account) -> Path:
    """The path of a supported Java that the account can run. If there is none, one is installed in `programs`."""
    private_jdk = programs / "openjdk-21"
    private_java = private_jdk / "lib/jvm/bin/java"
    candidates = [
        private_java,
        *([Path(os.environ["JAVA_HOME"], "bin/java")] if "JAVA_HOME" in os.environ else []),
        *map(Path, filter(None, [shutil.which("java")])),
        *(java for pattern in SYSTEM_JAVAS for java in sorted(Path("/").glob(pattern))),
    ]
    if java := next((java for java in candidates if _version(java, account) in SUPPORTED_VERSIONS), None):
        return java
    remedy = "Install Java 17 or 21, or point JAVA_HOME at one."
    if not private_jdk.exists():
        try:
            with installing(private_jdk) as (built, downloads):
                OPENJDK.install(built, downloads, final_prefix=private_jdk)
        except ServiceError as error:
            raise ServiceError(f"Local services need Java. {remedy} {error}") from error
    if _version(private_java, account) not in SUPPORTED_VERSIONS:
        raise ServiceError(f"The Java in {private_jdk} does not run on this machine. {remedy}")
    return private_java


def _version(java: Path, account: Account) -> int | None:
    try:
        completed = subprocess.run(
            [java, "-version"], capture_output=True, timeout=60, cwd="/", env={}, **account.process_options
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    match = re.search(rb'version "(\d+)', completed.stderr)
    return int(match[1]) if match else None
