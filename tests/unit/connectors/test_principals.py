import pytest

from connectors.principals import (
    DOMAIN,
    GID,
    GROUP,
    PERMISSION,
    UID,
    USER,
    domain_of,
    is_email,
    is_valid,
    name_of,
    normalize,
)


@pytest.mark.parametrize(
    ("kind", "name", "principal"),
    [
        (USER, "Ann@example.com", "user:Ann@example.com"),
        (GROUP, "g:abc", "group:g:abc"),
        (DOMAIN, "example.com", "domain:example.com"),
        (UID, 0, "uid:0"),
        (GID, 100, "gid:100"),
        (PERMISSION, "wiki:staff", "permission:wiki:staff"),
    ],
)
def test_a_principal_is_built_and_taken_apart(kind, name, principal):
    assert kind.of(name) == principal
    assert (name_of(principal), kind.is_valid(principal)) == (str(name), True)


def test_names_are_picked_by_kind():
    assert USER.names_in(["anyone", "user:a@example.com", "group:user:b", "users:c"]) == ["a@example.com"]


@pytest.mark.parametrize(
    ("typed", "stored"),
    [(" Anyone ", "anyone"), ("User: Ann@Example.com", "user:ann@example.com"), ("group:A: b", "group:a:b")],
)
def test_what_is_typed_gets_its_stored_form(typed, stored):
    assert normalize(typed) == stored


@pytest.mark.parametrize(
    "typed",
    ["", "nobody", "ann@example.com", "user:ann", "group:", "domain:a b", "uid:007", "gid:-1", "permission:wiki:staff"],
)
def test_anything_else_is_refused_with_the_valid_forms(typed):
    with pytest.raises(
        ValueError, match="only user:EMAIL, group:ID, domain:NAME, uid:N, gid:N, sid:SID or anyone, not"
    ):
        normalize(typed)


def test_validation_can_be_limited_to_some_kinds():
    assert [is_valid(text, [USER]) for text in ("anyone", "user:a@example.com", "uid:1")] == [True, True, False]


def test_an_address_has_one_at_sign_and_no_prefix():
    assert list(filter(is_email, ["a@example.com", "a", "a@b@c", "a b@c", "user:a@b", "a@b\n"])) == ["a@example.com"]


def test_a_domain_is_in_lower_case():
    assert domain_of("Ann@Example.COM") == domain_of("Example.COM") == "example.com"
