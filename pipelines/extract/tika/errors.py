"""The ways in which a request to Tika can fail."""


class TikaError(Exception):
    """Raised when Tika cannot be used just now, which stops the job."""


class TikaInterrupted(TikaError):
    """Raised when Tika gave no result for one file. That file may be the cause, or another that was in flight."""


class TikaAbsent(TikaInterrupted):
    """Raised when the request never reached Tika, so the file cannot be the cause."""


class TikaBusy(TikaError):
    """Raised when Tika answers HTTP 429 or 503. The request is retried a few times before the job stops."""
