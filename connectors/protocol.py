"""What a connector implements."""

from collections.abc import Generator, Iterator
from typing import Protocol, runtime_checkable

from pydantic import BaseModel

from connectors.items import Checkpoint, Gone, Item


class ConnectorSettings(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    """The base of a connector's section in the configuration."""


class Connector(Protocol):
    """Reads one source, from several threads at once.

    The class names its settings model in a `Settings` attribute, and is called with an instance of that model.
    The constructor makes no request.
    """

    scope: str
    """Differs for any two set-ups that would list differently. Only its hash is stored, beside the cursor."""

    def scan(self, folder: str | None = None) -> Iterator[Item | Gone | Checkpoint]:
        """Yield everything, in any order, and then a checkpoint. Given a folder's locator, yield what is below it."""

    def read(self, locator: str) -> Generator[bytes, None, None]:
        """Yield a file's bytes, and raise at their end if they are not all there."""


@runtime_checkable
class ChangeFeed(Protocol):
    """Optional. Without it, every job scans."""

    def changes(self, cursor: str) -> Iterator[Item | Gone | Checkpoint]:
        """Yield what has changed since `cursor`, in order, and then a checkpoint.

        What lies below a changed folder may be left out: a folder that is new, or that follows its own `Gone`,
        gets scanned.
        """

    def lookup(self, ref: str) -> Item | None:
        """Return one item as it is now, or None if it is not in the source."""
