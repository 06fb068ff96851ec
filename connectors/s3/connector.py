"""The connector for one bucket."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import cached_property
from typing import Any
from urllib.parse import quote

from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from connectors import Barrier, Checkpoint, Context, FileRefused, Interrupted, Item, SourceError
from connectors.errors import CHANGED, VANISHED
from connectors.http import CHUNK_SIZE
from connectors.s3.settings import S3Settings
from connectors.toolkit.checks import try_reading
from connectors.toolkit.folders import ImpliedFolders, id_of
from connectors.toolkit.settings import base_url, secret_value

ARCHIVED = Barrier("restricted", "It is in an archive storage class, and docferry never restores an object.")
DENIED = Barrier("restricted", "docferry may not read it. That takes s3:GetObject, and kms:Decrypt if it is encrypted.")
REFUSALS = {
    "NoSuchKey": VANISHED,
    "PreconditionFailed": CHANGED,
    "InvalidObjectState": ARCHIVED,
    "AccessDenied": DENIED,
}
REMEDIES = {
    "AccessDenied": "Give these credentials s3:ListBucket",
    "NoSuchBucket": "Check `bucket`",
    **dict.fromkeys(("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken"), "Check the credentials"),
}


class S3Connector:
    """An item's id is its key below the prefix. An ETag is only a version, since it need not be a hash."""

    Settings = S3Settings
    usual_interval = timedelta(minutes=15)  # Every job lists the whole bucket, and Amazon charges for that.

    def __init__(self, settings: S3Settings, context: Context) -> None:
        self._settings = settings
        self._name = f"s3://{settings.bucket}/{settings.prefix}"
        self.scope = f"{settings.endpoint or ''} {self._name}"

    def check(self) -> Iterator[str]:
        file = next((one for one in self.scan() if isinstance(one, Item) and one.size and not one.barrier), None)
        yield f"Lists {self._name}"
        if file:
            yield try_reading(self, file)

    def scan(self, folder: str | None = None) -> Iterator[Item | Checkpoint]:
        folders, prefix = ImpliedFolders(), self._settings.prefix
        query = {"Bucket": self._settings.bucket, "Prefix": prefix + (folder or "")}
        with self._errors():
            pages, page = self._client.get_paginator("list_objects_v2"), {}
            for page in pages.paginate(**query, OptionalObjectAttributes=["RestoreStatus"]):
                for entry in page.get("Contents", []):
                    *above, name = entry["Key"].removeprefix(prefix).split("/")
                    yield from folders.down_to(above)
                    if name:  # A key that ends in a slash only marks a folder.
                        yield self._item(entry, id_of(above), name)
        if page.get("IsTruncated") is not False:
            raise Interrupted(f"The listing of {self._name} broke off. Check `endpoint` and any proxy, and run again.")
        if folder is None:
            yield Checkpoint()

    def read(self, locator: str) -> Generator[bytes, None, None]:
        size, etag, key = locator.split(" ", 2)
        with self._errors(REFUSALS):
            answer = self._client.get_object(Bucket=self._settings.bucket, Key=key, IfMatch=etag)
            with closing(answer["Body"]) as body:
                if answer["ContentLength"] != int(size):  # Some stores ignore `IfMatch`.
                    raise FileRefused(CHANGED)
                yield from body.iter_chunks(CHUNK_SIZE)

    def _item(self, entry: dict[str, Any], folder: str, name: str) -> Item:
        is_restored = "RestoreExpiryDate" in entry.get("RestoreStatus", {})
        return Item(
            id=folder + name,
            name=name,
            parent=folder or None,
            locator=f"{entry['Size']} {entry['ETag']} {entry['Key']}",
            version=f"{entry['ETag']}:{entry['Size']}",
            url=f"s3://{self._settings.bucket}/{quote(entry['Key'])}",
            size=entry["Size"],
            updated_at=entry["LastModified"],
            barrier=ARCHIVED if entry.get("StorageClass") in ("GLACIER", "DEEP_ARCHIVE") and not is_restored else None,
        )

    @cached_property
    def _client(self) -> Any:
        import boto3  # It takes a third of a second to load, which a search should not pay.

        settings = self._settings
        session = boto3.Session(settings.access_key, secret_value(settings.secret_key), region_name=settings.region)
        config = boto3.session.Config(max_pool_connections=32, retries={"mode": "standard", "max_attempts": 5})
        return session.client("s3", endpoint_url=base_url(settings.endpoint), config=config)

    @contextmanager
    def _errors(self, refusals: dict[str, Barrier] | None = None) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            code = error.response["Error"].get("Code") or error.response["ResponseMetadata"].get("HTTPStatusCode")
            if refusals and code in refusals:
                raise FileRefused(refusals[code]) from error
            remedy = REMEDIES.get(code, "Check the store, `endpoint` and `region`")
            raise Interrupted(f"The store refuses {self._name} ({code}). {remedy}.") from error
        except NoCredentialsError as error:
            raise SourceError("No AWS credentials were found. Set `access_key` and `secret_key`.") from error
        except BotoCoreError as error:
            raise Interrupted(f"Cannot read {self._name}. {error}") from error
