"""What distillation needs from any teacher."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from seqloom.data.example import Example
from seqloom.text.tables import Floats


class Teacher(ABC):
    name: str
    """As the summary gives it. It is saved, so it holds no path."""
    labels: list[str]
    per_word = False
    multi_label = False
    fingerprint: str
    """Changes with anything that would change its scores."""
    bytes: int
    seconds_to_fit = 0.0
    batch_multiple = 1
    """How many times the usual amount of text it needs at once to work at full speed."""

    def prepare(self, examples: Sequence[Example]) -> None:  # noqa: B027
        """Called before `score`, for work that is needless when all its scores are cached."""

    @abstractmethod
    def score(self, examples: Sequence[Example]) -> list[Floats]:
        """Probabilities for each text: (labels,) or, from a tagger, (our tokens, the tags of its labels' `TagSet`)."""
