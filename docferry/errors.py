"""The application's own errors. Their messages are meant for the operator."""


class UsageError(Exception):
    """The command or its configuration is wrong."""


class ServiceError(Exception):
    """A local service cannot be installed, started or stopped, or the sign-in provider cannot be used."""


def missing_extra(feature: str, extra: str) -> UsageError:
    return UsageError(f"{feature} needs docferry[{extra}]. Install docferry with that extra: pipx install '.[{extra}]'")
