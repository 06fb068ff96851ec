"""Names the files of one answer, so that a later request can ask about them."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from pipelines.index.raw import Json
from pipelines.index.search.query.words import any_of


@dataclass(frozen=True, order=True)
class FileId:
    index: str
    id: str

    @classmethod
    def of(cls, hit: Json) -> Self:
        return cls(hit["_index"], hit["_id"])


def any_of_files(files: Collection[FileId]) -> Json:
    return any_of(
        [
            {"bool": {"filter": [{"term": {"_index": index}}, {"ids": {"values": [file.id for file in in_index]}}]}}
            for index, in_index in groupby(sorted(files), lambda file: file.index)
        ]
    )
