"""What `check` says of an OpenID provider that cannot be used."""

import pytest

from docferry.config.serve import ServeSettings
from docferry.errors import ServiceError
from docferry.web.auth import oidc


@pytest.mark.parametrize(
    ("provider", "settings", "metadata", "cause"),
    [
        ("entra", {"issuer": "{issuer}/common/v2.0"}, {}, "every Microsoft tenant.*<tenant id>/v2.0"),
        ("keycloak", {"issuer": "{url}"}, {}, "its issuer is http://localhost"),
        ("keycloak", {"issuer": "http://127.0.0.1:{closed_port}"}, {}, "Cannot reach.*refused"),
        ("keycloak", {}, {"jwks_uri": None}, "not an OpenID Connect discovery document"),
        ("keycloak", {}, {"jwks_uri": "{url}/gone"}, "keys cannot be loaded.*404"),
        ("keycloak", {}, {"token_endpoint": "{url}/gone"}, "token endpoint cannot be used.*404"),
        ("keycloak", {"client_secret": "wrong"}, {}, "rejects our client"),
        ("okta", {"client_secret": "wrong"}, {}, "rejects our client"),
        ("okta", {"client_id": "wrong"}, {}, "rejects our client"),
    ],
    indirect=["provider"],
)
def test_check_names_what_is_wrong(provider, closed_port, settings, metadata, cause):
    def filled(values):
        names = {"issuer": provider.issuer, "url": provider.url, "closed_port": closed_port}
        return {key: value and value.format(**names) for key, value in values.items()}

    provider.metadata = filled(metadata)

    with pytest.raises(ServiceError, match=cause):
        list(oidc.check(ServeSettings(oidc=provider.settings() | filled(settings))))
