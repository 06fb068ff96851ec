"""`docferry services`: starts, stops or shows the local search node and Tika."""

from pathlib import Path

from docferry.cli.terminal import out, print_json, print_table, safe
from docferry.config import Config, load_config
from docferry.local.manager import LocalServices
from docferry.wiring import with_local_services


def run(config_file: Path | None, action: str, *, as_json: bool) -> None:
    services = LocalServices()
    if action == "up":
        config = load_config(config_file, with_sources=False) if config_file else Config()
        with_local_services(config, elasticsearch=True, tika=True)
    elif action == "down":
        services.down()

    addresses = services.addresses()
    if as_json:
        print_json(addresses)
        return
    print_table(["Local service", "Address"], ([key, url or "not running"] for key, url in addresses.items()))
    if addresses["elasticsearch"]:
        username, _ = services.node.credentials()
        note = f"The node is OpenSearch. Its user is {username}, with the password in {services.home.password_file}"
        out.print()
        out.print(safe(note), soft_wrap=True)
        out.print(safe(f"Its snapshots go to {services.home.snapshots}"), soft_wrap=True)
