"""Tells the operator when the person named with `--as` finds less than usual."""

import structlog

from docferry.app.access import UserAccess
from docferry.app.users import User

log = structlog.get_logger()


def warn_about(user: User, access: UserAccess) -> None:
    if access.is_suspended:
        log.warning(f"{user.email} is suspended, and finds nothing")
    for name, why in access.left_out.items():
        log.warning(f"The source {name} is not searched for this person. The search page tells them: {why}")
