"""The Dockerfile and the Compose file. No container runs in the tests, so these check what they can without one."""

import json
import os
import re
import subprocess
from contextlib import closing

import pytest

from docferry.config import load_config
from docferry.errors import ServiceError
from docferry.local.packages import CondaPackage, installing
from pipelines.index.admin.privileges import CLUSTER_PRIVILEGES, INDEX_PRIVILEGES
from tests.conftest import CACHE, CHECKOUT
from tests.support.rig import docferry
from tests.support.server import Reply, Server

pytestmark = pytest.mark.xdist_group("compose")  # So that only one process installs it.

SECRETS = {name: f'{name} "\\' for name in ("ELASTIC_PASSWORD", "KIBANA_PASSWORD", "DOCFERRY_PASSWORD")}
SECRETS["DOCFERRY_TOKEN"] = "the-token"


@pytest.fixture(scope="module")
def compose():
    if not (prefix := CACHE / "compose").exists():
        try:
            with installing(prefix) as (built, downloads):
                CondaPackage("docker-compose", "5").install(built, downloads)
        except ServiceError as error:
            pytest.skip(f"docker-compose is not to be had: {error}")

    def config(env):
        command = [prefix / "bin/docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
        return subprocess.run(command, cwd=CHECKOUT, env=env, capture_output=True, text=True)

    return config


def test_the_compose_file_is_valid_pinned_secured_and_on_loopback(compose):
    services = json.loads(compose(SECRETS).stdout)["services"]

    assert services.keys() >= {"elasticsearch", "kibana", "tika", "docferry"}
    assert all(
        re.search(r":\d+(\.\d+){2,}(-full)?$", service["image"])
        for service in services.values()
        if "build" not in service
    )
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert services["elasticsearch"]["environment"]["xpack.security.enabled"] == "true"
    mounts = [mount for service in services.values() for mount in service.get("volumes", []) if mount["type"] == "bind"]
    assert all(os.path.exists(mount["source"]) and mount["read_only"] for mount in mounts)


def test_it_has_no_default_password(compose):
    assert "set it in .env" in compose({}).stderr


def test_its_configuration_loads_with_just_the_containers_variables(compose, monkeypatch):
    for name, value in json.loads(compose(SECRETS).stdout)["services"]["docferry"]["environment"].items():
        monkeypatch.setenv(name, value)

    config = load_config(CHECKOUT / "deploy/config.yml")

    assert (config.elasticsearch.url.host, config.kibana.url.host, config.tika.url[0].host) == (
        "elasticsearch",
        "kibana",
        "tika",
    )


def test_the_users_script_sends_the_documented_privileges_and_any_password():
    with closing(Server()) as cluster:
        cluster.fail("", Reply(200))
        env = SECRETS | {"PATH": os.environ["PATH"]}
        subprocess.run(["bash", CHECKOUT / "deploy/create-users.sh", cluster.url], env=env, check=True)
    kibana, role, user = (json.loads(request.body) for request in cluster.requests)

    assert (kibana["password"], user["password"]) == (SECRETS["KIBANA_PASSWORD"], SECRETS["DOCFERRY_PASSWORD"])
    assert (role["cluster"], role["indices"][0]["privileges"]) == (CLUSTER_PRIVILEGES, INDEX_PRIVILEGES)


def test_the_image_is_not_root_and_never_starts_local_services(tmp_path):
    dockerfile = (CHECKOUT / "Dockerfile").read_text()
    env = dict(re.findall(r"(?m)^ENV (\w+)=(\S+)", dockerfile)) | {"DOCFERRY_HOME": str(tmp_path / "home")}

    done = docferry("services", "up", env=env, cwd=tmp_path)

    assert int(re.findall(r"(?m)^USER (\d+)", dockerfile)[-1]) > 0
    assert (done.returncode, "Set `elasticsearch.url` and `tika.url`" in done.stderr) == (2, True)
    assert not (tmp_path / "home").exists()
