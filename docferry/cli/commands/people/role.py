"""`docferry role`: prints one person's Elasticsearch role."""

from pathlib import Path

import structlog

from connectors import SourceError
from docferry.app.access import AccessResolver
from docferry.app.users import User
from docferry.cli.access_warnings import warn_about
from docferry.cli.terminal import print_error, print_json
from docferry.config import load_config
from docferry.wiring import open_catalog
from pipelines.index.admin.licence import enforcement
from pipelines.index.admin.role import role
from pipelines.index.kibana import DEFAULT_SPACE

log = structlog.get_logger()


def run(config_file: Path, email: str) -> bool:
    config = load_config(config_file)
    catalog = open_catalog(config)
    access, cluster = AccessResolver(config, lambda: catalog).resolve(user := User.parse(email)), catalog.cluster
    warn_about(user, access)
    for name, cause in access.failures.items():  # A role lasts, so it is never made from a part of someone's groups.
        raise SourceError(
            f"Cannot look up this person's groups in the directory of {name}, so no role was printed. {cause}"
        )
    principals = access.viewer.principals or frozenset()
    if (licence := enforcement(cluster)).is_possible is False:
        print_error(f"{cluster.name} cannot enforce a role. {licence.explanation}.")
        return False
    if licence.is_possible is None:
        log.warning(licence.explanation)
    space = config.kibana.space if config.kibana else DEFAULT_SPACE
    print_json(role(config.elasticsearch.index_prefix, principals, space))
    return True
