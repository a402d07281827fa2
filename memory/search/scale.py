"""How one embedding model's closeness compares with the default model's."""

from dataclasses import dataclass

from memory.search.relevance import by_length

_LEAST_SPREAD = 0.001


@dataclass(frozen=True)
class Marks:
    """A question's closeness to another ticket of the same desk: to a typical one, and to one that nearly matches."""

    typical: float
    near: float


@dataclass(frozen=True)
class Scale:
    """The marks for a few words and for a paragraph. `multilingual`: the model reads scripts other than Latin."""

    short: Marks
    long: Marks
    multilingual: bool = False

    def as_usual(self, closeness: float, question: str) -> float:
        """What the default model would have made of it: the straight line through both models' marks."""
        if self == USUAL:
            return closeness
        own, usual = self._marks(question), USUAL._marks(question)
        stretch = (usual.near - usual.typical) / max(own.near - own.typical, _LEAST_SPREAD)
        return usual.near + (closeness - own.near) * stretch

    def _marks(self, question: str) -> Marks:
        return Marks(
            by_length((self.short.typical, self.long.typical), question),
            by_length((self.short.near, self.long.near), question),
        )


USUAL = Scale(Marks(0.169, 0.338), Marks(0.220, 0.426))
"""all-MiniLM-L6-v2 on `probe.json`."""
