"""A query's vector, and how to tell from a similarity whether it means anything.

Similarities cannot be taken as they come. One model gives unrelated texts 0, and another 0.75. And to a model that
does not know a language, or a made-up word, everything that looks like it is similar.
"""

import random
import re
import string
from dataclasses import dataclass

import numpy as np

from pipelines.embed.vectors import Vectors, from_bytes, to_bytes

# What a model gives for any of these questions with any of these passages is what it gives for unrelated texts.
UNRELATED_QUERIES = ("Where are the minutes of the board meeting?", "printer setup", "who approves a purchase order")
UNRELATED_PASSAGES = (
    "Penguins huddle together through the long polar night.",
    "Whisk the eggs with sugar until they turn pale.",
    "The violin was tuned half a step too low.",
)
DECOYS = 3
SYLLABLE = re.compile("[\u3040-\u9fff\uac00-\ud7a3]")


@dataclass(frozen=True)
class QueryVector:
    fingerprint: str
    """That of the model, which the passages must share."""
    vector: Vectors
    unrelated: float
    """The model's cosine similarity for unrelated texts."""
    decoys: Vectors

    @property
    def dimensions(self) -> int:
        return len(self.vector)

    @property
    def noise(self) -> float:
        """The similarity that gibberish reaches by merely looking like the query."""
        return max(self.similarity(float((self.decoys @ self.vector).max())), 0)

    def similarity(self, cosine: float) -> float:
        """Put a cosine on a scale that suits any model: 0 for unrelated texts, and 1 for equal ones."""
        return (cosine - self.unrelated) / max(1 - self.unrelated, 0.01)

    def to_bytes(self) -> bytes:
        return to_bytes(self.vector)

    def nearest(self, vectors: bytes) -> int:
        """Return the number of the nearest of some stored vectors."""
        return int(np.argmax(from_bytes(vectors, self.dimensions) @ self.vector))


def decoys_for(query: str) -> list[str]:
    """Return texts that look like the query, and mean nothing."""
    return [_scrambled(query, seed) for seed in range(1, DECOYS + 1)]


def _scrambled(text: str, seed: int) -> str:
    letters = [_replaced(letter, seed) for letter in text.lower() if letter.isalpha()]
    random.Random(seed).shuffle(letters)
    return "".join(letters.pop() if character.isalpha() else character for character in text.lower())


def _replaced(letter: str, shift: int) -> str:
    """Shuffling alone could leave a short word as it is, and would keep the meaning of each Chinese character."""
    if letter.isascii():
        return string.ascii_lowercase[(ord(letter) - ord("a") + shift) % 26]
    return chr(ord(letter) + shift) if SYLLABLE.match(letter) else letter
