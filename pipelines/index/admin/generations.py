"""The indexes that one source has: the serving one, the previous one, and one that is being built."""

from typing import Literal

from pipelines.index.admin.catalog import Catalog
from pipelines.index.raw import Json
from pipelines.index.schema.migrations import migrated_definition
from pipelines.index.store.documents import SourceIndex

Role = Literal["previous", "next", "retired"]
"""What an index is when it does not serve: kept for a rollback, being built, or about to be deleted."""


class Generations:
    """Each index's role is an alias, so that one request can change them all at once."""

    def __init__(self, catalog: Catalog, source: str) -> None:
        self._catalog = catalog
        self.source = source

    def get(self, role: Role) -> SourceIndex | None:
        return self._catalog.behind(self._alias(role))

    def candidate_for_rebuild(self) -> SourceIndex:
        """Create an empty index with today's settings, in place of any that was left half-built."""
        return self._new_candidate(self._catalog.definition())

    def candidate_for_migration(self, serving: SourceIndex) -> SourceIndex:
        """Return the index that an interrupted migration of this one left, or else create it."""
        left = self.get("next")
        if left and left.info.id == serving.info.id and not self._catalog.needs_migration(left.info):
            return left
        settings, vectors = self._catalog.settings_of(serving.info), self._catalog.vector_support()
        return self._new_candidate(migrated_definition(serving.info, settings, vectors))

    def switch(self, old: SourceIndex, new: SourceIndex, old_becomes: Role = "previous") -> None:
        """Move the serving index's aliases to the new one. Any index that had the old one's new role is deleted."""
        old_name, new_name, role = old.info.name, new.info.name, self._alias(old_becomes)
        aliases = self._catalog.indexes_of(self.source)
        public = {alias: options for alias, options in aliases[old_name].items() if alias != role}
        kept = {self._alias("previous")} - {role}
        obsolete = (name for name in aliases.keys() - {old_name, new_name} if kept.isdisjoint(aliases[name]))
        actions: list[Json] = [
            *({"remove": {"index": old_name, "alias": alias}} for alias in public),
            *({"add": {"index": new_name, "alias": alias, **options}} for alias, options in public.items()),
            {"remove": {"index": new_name, "alias": new.alias}},
            {"add": {"index": old_name, "alias": role}},
            *({"remove_index": {"index": name}} for name in obsolete),
        ]
        with self._catalog.cluster.client() as client:
            client.options(max_retries=0).indices.update_aliases(actions=actions)

    def drop(self, role: Role) -> None:
        """Delete the index with this role.

        Never drop `next` after a failed `switch`, since the switch may still land though its answer was an error.
        """
        if index := self.get(role):
            self._delete(index.info.name)

    def delete_all(self) -> None:
        for name in self._catalog.indexes_of(self.source):
            self._delete(name)

    def _new_candidate(self, body: Json) -> SourceIndex:
        self.drop("next")
        return self._catalog.create(self.source, self._alias("next"), body)

    def _alias(self, role: Role) -> str:
        return f"{self._catalog.prefix}.{self.source}.{role}"

    def _delete(self, name: str) -> None:
        with self._catalog.cluster.client() as client:
            client.indices.delete(index=name, ignore_unavailable=True)
