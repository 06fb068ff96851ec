"""The `elasticsearch` section of the configuration."""

import re
from pathlib import Path
from typing import Annotated, Self

from elastic_transport.client_utils import parse_cloud_id
from pydantic import AfterValidator, HttpUrl, SecretStr, field_validator, model_validator

from pipelines.settings import Settings


def _index_name(name: str) -> str:
    # No dots, which separate the parts of our own indexes' names.
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise ValueError("goes into an index's name, so use at most 64 lower-case letters, digits, - and _")
    return name


IndexName = Annotated[str, AfterValidator(_index_name)]


class Login(Settings, frozen=True):
    """The credentials for Elasticsearch or for Kibana."""

    api_key: SecretStr | None = None
    username: str | None = None
    password: SecretStr | None = None
    ca_certs: Path | None = None

    @field_validator("url", check_fields=False)
    @classmethod
    def _holds_no_password(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.username or url.password):
            raise ValueError("should hold no credentials: move them to `username` and `password`")
        return url

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[\w+/=-]+", key.get_secret_value(), re.ASCII):
            raise ValueError("should be the key's encoded form, with no spaces or curly quotes")
        return key

    @model_validator(mode="after")
    def _is_one_way_in(self) -> Self:
        if self.api_key and self.username:
            raise ValueError("takes `api_key` or `username`, not both")
        if bool(self.username) != bool(self.password):
            raise ValueError("takes `username` and `password` together")
        return self


class ElasticsearchSettings(Login, frozen=True):
    url: HttpUrl | None = None
    cloud_id: str | None = None
    index_prefix: IndexName = "docferry"
    pipeline: str = "ent_search_connector"
    analyzer: str | None = None

    @property
    def names_a_cluster(self) -> bool:
        return bool(self.url or self.cloud_id)

    @field_validator("cloud_id")
    @classmethod
    def _is_a_cloud_id(cls, cloud_id: str) -> str:
        try:
            if parse_cloud_id(cloud_id).es_address:
                return cloud_id
        except ValueError:
            pass
        raise ValueError("is not a Cloud ID: copy it again from the deployment's page")

    @field_validator("pipeline")
    @classmethod
    def _names_one_pipeline(cls, name: str) -> str:
        if not re.fullmatch(r"[^\W_][\w.@-]*", name):
            raise ValueError("should be a pipeline's name, of letters, digits and . @ - _")
        return name

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.url and self.cloud_id:
            raise ValueError("takes `url` or `cloud_id`, not both")
        if (self.api_key or self.username or self.ca_certs) and not self.names_a_cluster:
            raise ValueError("has credentials but no `url` or `cloud_id`")
        if self.ca_certs and self.url and self.url.scheme != "https":
            raise ValueError("has `ca_certs`, so `url` should start with https://")
        return self
