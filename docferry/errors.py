"""The application's own errors. Their messages are meant for the operator."""


class UsageError(Exception):
    """The command or its configuration is wrong."""


class ServiceError(Exception):
    """A local service cannot be installed, started or stopped, or the sign-in provider cannot be used."""
