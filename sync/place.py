"""What an item gets from the folders above it."""

from pydantic import BaseModel

from connectors import Item

NOBODY = "nobody"
"""Stands in an empty list of readers, which Elastic's own role templates would take for everybody."""


class Place(BaseModel, frozen=True):
    path: str = ""
    ancestors: tuple[str, ...] = ()
    readers: tuple[str, ...] = ()
    shut: bool = False
    """It is in or below a folder that we cannot list, so who may read it now is unknown."""

    def of_child(self, item: Item) -> "Place":
        shut = self.shut or (item.is_folder and item.barrier is not None)
        readers: set[str] = set()
        if item.grants is not None and not shut:
            readers = {*map(str.lower, item.grants), *(self.readers if item.inherits else ())}
        return Place(
            path=f"{self.path}/{item.name}",
            ancestors=(*self.ancestors, item.parent) if item.parent else (),
            readers=tuple(sorted(readers)),
            shut=shut,
        )


TOP = Place()


def passes_on_the_same(a: Item, b: Item) -> bool:
    """Whether children get the same from both, as they do when only a folder's time has changed."""
    return TOP.of_child(a) == TOP.of_child(b) and a.inherits == b.inherits
