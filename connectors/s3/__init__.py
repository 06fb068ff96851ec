"""Amazon S3, and the stores that speak its protocol."""

from connectors.s3.connector import S3Connector
from connectors.s3.settings import S3Settings

__all__ = ["S3Connector", "S3Settings"]
