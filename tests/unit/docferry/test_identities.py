import pytest

from connectors import Person
from docferry.app.identities import principals_of
from docferry.app.users import User
from docferry.config.identities import Identities
from docferry.errors import UsageError

CONFIGURED = {
    "user:ann@example.com": {"user:ann.lee@old.example", "user:desk@example.com", "group:finance", "uid:1001"},
    "user:bob@example.com": {"user:desk@example.com"},
    "group:finance": {"group:staff"},
    "group:staff": {"group:finance", "gid:100"},
    "group:from-directory": {"gid:200"},
}
ANN = {"user:ann@example.com", *CONFIGURED["user:ann@example.com"], "group:staff", "gid:100"}


class Directory(dict):
    def person(self, email):
        return self.get(email, Person())


def principals(email, *directories):
    return principals_of(
        User.parse(email).email, Identities(CONFIGURED), [directory.person for directory in directories]
    )


def test_everyone_has_an_address_a_domain_and_anyone():
    assert principals(" Eve@Example.org ") == {"user:eve@example.org", "domain:example.org", "anyone"}


def test_groups_nest_even_in_a_circle():
    assert principals("ANN@example.com") == ANN | {"domain:example.com", "anyone"}


def test_an_alias_stands_for_its_person_but_a_shared_address_for_nobody():
    assert principals("ann.lee@old.example") >= ANN
    assert principals("desk@example.com") == {"user:desk@example.com", "domain:example.com", "anyone"}


def test_directories_are_asked_about_aliases_and_their_groups_nest_too():
    directory = Directory({"ann.lee@old.example": Person(frozenset({"group:From-Directory"}))})

    assert principals("ann@example.com", directory) >= {"group:from-directory", "gid:200"}


def test_a_suspension_in_any_directory_ends_all_access():
    assert (
        principals("ann@example.com", Directory(), Directory({"ann.lee@old.example": Person(suspended=True)})) is None
    )


def test_an_alias_from_one_directory_is_put_to_the_others():
    knows_alias = Directory({"alias@example.com": Person(frozenset({"user:eve@example.com"}))})

    assert principals("alias@example.com", Directory({"eve@example.com": Person(suspended=True)}), knows_alias) is None


@pytest.mark.parametrize("text", ["", "ann", "group:finance@example.com"])
def test_only_an_address_names_a_person(text):
    with pytest.raises(UsageError, match="not an email address"):
        principals(text)
