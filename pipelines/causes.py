"""Shortens network errors for messages."""


def root_cause(error: BaseException) -> str:
    """The message of the innermost exception in a chain, such as `Connection refused`."""
    while cause := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = cause
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
