from connectors.items import OrderedSet
from connectors.toolkit.locator import JsonLocator


class Locator(JsonLocator, frozen=True):
    key: str
    version: str | None = None
    readers: OrderedSet[str] = frozenset()


def test_defaults_are_not_stored():
    assert str(Locator(key="a", version=None)) == '{"key":"a"}'


def test_a_locator_is_read_back_as_it_was_written():
    locator = Locator(key='報告 "1"\n', readers={"b", "a"})

    assert Locator.parse(str(locator)) == locator


def test_replacing_a_field_leaves_the_original_alone():
    original = Locator(key="a")

    assert (str(original.replace(version="2")), original.version) == ('{"key":"a","version":"2"}', None)
