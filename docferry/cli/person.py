"""The person that a command's `--as` names."""

import structlog

from docferry.app.access import AccessResolver, UserAccess

log = structlog.get_logger()


def access_of(resolver: AccessResolver, email: str | None) -> UserAccess:
    """With a warning for whatever keeps them from files that they would otherwise find."""
    access = resolver.resolve(email)
    if access.is_suspended:
        log.warning("This person is suspended, and finds nothing", email=email)
    for name, why in access.left_out.items():
        log.warning(f"{name} is left out. This person is told: {why}")
    return access
