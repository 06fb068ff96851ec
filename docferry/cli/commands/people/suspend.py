"""`docferry suspend` and `unsuspend`."""

from pathlib import Path

from docferry.app import suspensions
from docferry.app.users import User
from docferry.cli.operator import operator_name
from docferry.cli.terminal import local_time, out, print_prose, print_table, safe
from docferry.config import load_config
from docferry.errors import UsageError
from docferry.wiring import open_catalog
from pipelines.index import Catalog


def suspend(config_file: Path, email: str | None, reason: str) -> None:
    if email is None:
        raise UsageError("Give the address of the person to suspend, or add --list to see who is.")
    address, config = str(User.parse(email)), load_config(config_file, with_sources=False)
    is_known = suspensions.is_known(catalog := open_catalog(config), config.identities, address)
    suspension = suspensions.suspend(catalog, config.identities, address, operator_name(), reason)
    print_prose(safe(f"{address} is suspended. Their sessions and tokens have ended, and they cannot sign in."))
    if others := sorted(suspension.addresses - {address}):
        print_prose(safe(f"That also covers {', '.join(others)}, which `identities` gives to the same person."))
    if not is_known:
        out.print("This address had no session or token, and is not in `identities`. Check its spelling.")
    out.print("If they have an account in Kibana, take that away too.")


def show(config_file: Path) -> None:
    if people := suspensions.suspensions(_catalog(config_file)):
        rows = ([email, local_time(one.at), one.by, one.reason] for email, one in people.items())
        print_table(["Suspended", "Since", "By", "Reason"], rows)
    else:
        out.print("Nobody is suspended.")


def unsuspend(config_file: Path, email: str) -> None:
    if (address := str(User.parse(email))) not in suspensions.suspended_addresses(catalog := _catalog(config_file)):
        raise UsageError(f"{address} is not suspended here. `docferry suspend --list` shows who is.")
    suspensions.unsuspend(catalog, address)
    print_prose(safe(f"{address} can sign in again. Their old sessions and tokens do not come back."))


def _catalog(config_file: Path) -> Catalog:
    return open_catalog(load_config(config_file, with_sources=False))
