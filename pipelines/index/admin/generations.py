"""The indexes that one source has had: the serving one, the previous one, and one that is being built."""

from pipelines.index.admin.catalog import Catalog
from pipelines.index.cluster import Json
from pipelines.index.store.documents import SourceIndex


class Generations:
    """Each role is an alias, so that one request changes them all at once."""

    def __init__(self, catalog: Catalog, source: str) -> None:
        self._catalog = catalog
        self.source = source
        self._previous, self._next = (f"{catalog.prefix}.{source}.{role}" for role in ("previous", "next"))

    def previous(self) -> SourceIndex | None:
        return self._catalog.behind(self._previous)

    def new_candidate(self) -> SourceIndex:
        self.drop_candidate()  # Of a rebuild that broke off.
        return self._catalog.create(self.source, self._next)

    def switch(self, old: SourceIndex, new: SourceIndex) -> None:
        """`old` becomes the previous index, in place of any other."""
        old_name, new_name = old.info.name, new.info.name
        had = self._catalog.indexes_of(self.source)
        public = [alias for alias in had[old_name] if alias != self._previous]
        actions: list[Json] = [
            *({"remove": {"index": old_name, "alias": alias}} for alias in public),
            *({"add": {"index": new_name, "alias": alias, **had[old_name][alias]}} for alias in public),
            {"remove": {"index": new_name, "alias": new.alias}},
            {"add": {"index": old_name, "alias": self._previous}},
            *({"remove_index": {"index": name}} for name in had.keys() - {old_name, new_name}),
        ]
        with self._catalog.cluster.client() as client:
            client.options(max_retries=0).indices.update_aliases(actions=actions)

    def delete_all(self) -> None:
        for name in self._catalog.indexes_of(self.source):
            self._delete(name)

    def drop_candidate(self) -> None:
        """Never after a switch was asked for: that may still land, though its answer was an error."""
        if candidate := self._catalog.behind(self._next):
            self._delete(candidate.info.name)

    def _delete(self, name: str) -> None:
        with self._catalog.cluster.client() as client:
            client.indices.delete(index=name, ignore_unavailable=True)
