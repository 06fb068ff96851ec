"""The optional parts of the installation."""

from importlib.util import find_spec

from docferry.errors import UsageError

MODULES = {
    "directory": "ldap3",
    "heif": "pillow_heif",
    "mcp": "mcp",
    "microsoft": "msal",
    "s3": "boto3",
    "semantic": "fastembed",
    "smb": "smbclient",
    "workers": "celery",
}
"""A module that each extra brings."""
OF_SOURCE_TYPE = {"microsoft_365": "microsoft", "s3": "s3", "smb": "smb"}


def require_extra(extra: str, needed_by: str) -> None:
    """Raise if an extra is missing, with a command that keeps those that are installed."""
    if not find_spec(MODULES[extra]):
        extras = ",".join(name for name, module in MODULES.items() if name == extra or find_spec(module))
        raise UsageError(f"{needed_by} needs docferry[{extra}]. Install it with: pipx install --force '.[{extras}]'")
