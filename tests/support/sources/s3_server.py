"""A bucket on moto, which stands in for S3."""

import logging
import uuid
from functools import cache

from tests.support.server import Proxy

KEYS = {"access_key": "key", "secret_key": "secret"}


@cache
def _moto():
    """One for this process, and a client of it. Its thread ends with the process."""
    import boto3  # These take seconds to load, which most runs of a few tests need not pay.
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    return url, boto3.Session(*KEYS.values(), region_name="us-east-1").client("s3", endpoint_url=url)


class Bucket(Proxy):
    """A test changes it by path, and a folder is a marker. The connector goes through the proxy."""

    def __init__(self):
        url, self.client = _moto()
        self.name = f"test-{uuid.uuid4().hex}"
        self.client.create_bucket(Bucket=self.name)
        super().__init__(url)

    def settings(self):
        return {"type": "s3", "bucket": self.name, "endpoint": self.url, "readers": ["anyone"], **KEYS}

    def mkdir(self, path):
        self.write(f"{path}/", b"")

    def write(self, path, data, **options):
        self.client.put_object(Bucket=self.name, Key=path[1:], Body=data, **options)

    def move(self, path, to):
        for key in self._keys(path):
            source = {"Bucket": self.name, "Key": key}
            self.client.copy_object(Bucket=self.name, Key=to[1:] + key.removeprefix(path[1:]), CopySource=source)
        self.delete(path)

    def delete(self, path):
        for key in self._keys(path):
            self.client.delete_object(Bucket=self.name, Key=key)

    def is_listing(self, request):
        return "list-type" in request.query

    def is_download(self, request):
        return not self.is_listing(request)

    @property
    def downloads(self):
        return sum(map(self.is_download, self.requests))

    def _keys(self, path):
        listed = self.client.list_objects_v2(Bucket=self.name, Prefix=path[1:]).get("Contents", [])
        return [entry["Key"] for entry in listed if f"/{entry['Key']}/".startswith(f"{path}/")]
