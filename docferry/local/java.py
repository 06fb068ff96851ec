"""Finds a Java that both services run on, or installs one."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from docferry.errors import ServiceError
from docferry.local.account import Account
from docferry.local.packages import CondaPackage, installing

FITTING = range(17, 24)  # The node needs the security manager, which Java 24 removed.
OPENJDK = CondaPackage("openjdk", "21")
USUAL_PLACES = ("usr/lib/jvm/*/bin/java", "Library/Java/JavaVirtualMachines/*/Contents/Home/bin/java")


def find_java(programs: Path, account: Account) -> Path:
    own = programs / "openjdk-21"
    own_java = own / "lib/jvm/bin/java"
    candidates = [
        own_java,
        *([Path(os.environ["JAVA_HOME"], "bin/java")] if "JAVA_HOME" in os.environ else []),
        *map(Path, filter(None, [shutil.which("java")])),
        *(java for pattern in USUAL_PLACES for java in sorted(Path("/").glob(pattern))),
    ]
    if java := next((java for java in candidates if _version(java, account) in FITTING), None):
        return java
    remedy = "Install Java 17 or 21, or point JAVA_HOME at one."
    if not own.exists():
        try:
            with installing(own) as (built, downloads):
                OPENJDK.install(built, downloads, final_prefix=own)
        except ServiceError as error:
            raise ServiceError(f"Local services need Java. {remedy} {error}") from error
    if _version(own_java, account) not in FITTING:
        raise ServiceError(f"The Java in {own} does not run on this machine. {remedy}")
    return own_java


def _version(java: Path, account: Account) -> int | None:
    try:
        answer = subprocess.run(
            [java, "-version"], capture_output=True, timeout=60, cwd="/", env={}, **account.process_options
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(rb'version "(\d+)', answer.stderr)
    return int(found[1]) if found else None
