"""The systemd unit and the Kubernetes manifests: what their validators say, and whether their commands work."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests
import yaml

from docferry.local.daemon import free_port
from tests.conftest import CHECKOUT
from tests.support.service import RunningCommand, eventually
from tests.support.services.apart import environment_with

UNIT = (CHECKOUT / "deploy/docferry.service").read_text()
MANIFESTS = "---\n".join(path.read_text() for path in sorted((CHECKOUT / "deploy/kubernetes").iterdir()))
OBJECTS = {(one["kind"], one["metadata"]["name"]): one for one in yaml.safe_load_all(MANIFESTS)}
MAX_EXPOSURE = 25  # In tenths, of systemd's score from 0 to 10.


def container_of(name):
    (container,) = OBJECTS["Deployment", name]["spec"]["template"]["spec"]["containers"]
    return container


@pytest.fixture
def analyze(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")

    def analyze(unit, *arguments):
        installed = unit.replace("/opt/docferry/bin", str(Path(sys.executable).parent))  # The program must exist.
        (path := tmp_path / "docferry.service").write_text(installed)
        return subprocess.run(["systemd-analyze", *arguments, path], capture_output=True, text=True)

    return analyze


def test_systemd_accepts_the_unit_and_rejects_broken_ones(analyze):
    def verify(unit):
        done = analyze(unit, "verify", "--recursive-errors=no")  # Without that option, a warning exits 0.
        return done.returncode, done.stderr

    assert verify(UNIT) == (0, "")
    for right, wrong in {"ProtectSystem": "ProtectSytem", "on-failure": "sometimes", "docferry serve": "typo"}.items():
        status, complaint = verify(UNIT.replace(right, wrong))
        assert (status, wrong in complaint) == (1, True)


def test_systemd_rates_the_unit_as_hardened(analyze):
    options = ("security", "--offline=true", f"--threshold={MAX_EXPOSURE}")

    assert analyze(UNIT, *options).returncode == 0
    assert analyze(UNIT.replace("CapabilityBoundingSet=\n", ""), *options).returncode == 1


def test_the_manifests_fit_kubernetes_schemas_and_broken_ones_do_not(tmp_path):
    (good := tmp_path / "good.yml").write_text(MANIFESTS)
    broken = MANIFESTS.replace("readinessProbe", "readynessProbe").replace(" port: 8700", " port: http")
    (bad := tmp_path / "bad.yml").write_text(broken)

    def validate(path):
        command = [sys.executable, "-m", "kubernetes_validate", "--strict", "-k", "1.30", "-k", "1.37", path]
        env = environment_with("kubernetes-validate==1.37.0")
        return subprocess.run(command, env=env, capture_output=True, text=True)

    accepted, rejected = validate(good), validate(bad)

    assert accepted.returncode == 0, accepted.stdout
    assert accepted.stdout.count("passed") == 2 * len(OBJECTS), "an unknown kind gets only a warning"
    assert rejected.returncode == 1
    assert "'readynessProbe' was unexpected" in rejected.stdout
    assert "'http' is not of type 'integer'" in rejected.stdout


@pytest.mark.proxy("tika")
@pytest.mark.parametrize("platform", ["systemd", "kubernetes"])
def test_the_command_serves_the_manifests_configuration_and_passes_its_probes(platform, rig, tmp_path):
    """Only paths and addresses are changed. The secret has the keys that the manual has the operator create."""
    container, port = container_of("docferry"), free_port()
    if platform == "systemd":
        arguments = re.search(r"(?m)^ExecStart=(.*)", UNIT)[1].split()[1:]
        env = dict(pair.split("=") for line in re.findall(r"(?m)^Environment=(.*)", UNIT) for pair in line.split())
    else:
        arguments = container["args"]
        env = dict(re.findall(r"(?m)^ENV (\w+)=(\S+)", (CHECKOUT / "Dockerfile").read_text()))
        env |= {one["name"]: one["value"] for one in container["env"]}
    config = yaml.safe_load(OBJECTS["ConfigMap", "docferry"]["data"]["config.yml"])
    cluster = dict(rig.config["elasticsearch"])
    for key in re.findall(r"--from-(?:literal|file)=([\w-]+)", (CHECKOUT / "docs/deploying.md").read_text()):
        (tmp_path / key).write_text(cluster.pop("password") if key == "elasticsearch-password" else key * 2)
    config["elasticsearch"] |= cluster
    config["tika"] |= rig.config["tika"]
    config["serve"] |= {"host": "127.0.0.1", "port": port}
    (tmp_path / "config.yml").write_text(yaml.safe_dump(config))
    arguments = [one.replace("/etc/docferry", str(tmp_path)) for one in arguments]
    service = RunningCommand(arguments, tmp_path / "log", env=env | {"DOCFERRY_HOME": str(tmp_path / "home")})

    try:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            url = f"http://127.0.0.1:{port}{container[probe]['httpGet']['path']}"
            eventually(lambda url=url: requests.get(url).json()["ok"])
        assert requests.get(rig.tika.url + container_of("docferry-tika")["readinessProbe"]["httpGet"]["path"]).ok
    finally:
        status = service.stop()

    assert status == 0
    assert not (tmp_path / "home").exists(), "a pod cannot write there"
