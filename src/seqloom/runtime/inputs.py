"""The one seam in an engine: from texts to what its graph takes. All that follows works on tokens and batches."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from seqloom.data.example import Example, read_tokens
from seqloom.runtime.folder import Folder
from seqloom.runtime.lookup import Lookup
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.windows import Batch, Windows

Feed = Callable[[Batch], dict[str, NDArray[Any]]]
"""From a batch to arrays by name. A graph takes those that its manifest lists."""


class VectorInputs:
    """A float vector for each of our tokens, looked up outside the graph."""

    depth = 0
    """How many layers lie below the encoder."""

    def __init__(self, folder: Folder, truncate: int | None) -> None:
        self._manifest, self._limit, self._lookup = folder.manifest, truncate or 0, Lookup(folder)

    def read(self, examples: Sequence[Example]) -> tuple[Occurrences, Windows]:
        """The tokens that answers are given on, and the windows that the graph reads them in."""
        tokens = read_tokens(examples, per_word=self._manifest.per_word, limit=self._limit)
        settings = self._manifest.settings
        return tokens, Windows(tokens.bounds, size=settings["window"], margin=settings["margin"])

    def feed(self, tokens: Occurrences) -> Feed:
        vectors_at = self._lookup.embed(tokens)
        return lambda batch: {"vectors": vectors_at(batch.positions), "mask": batch.mask, "middle": batch.middle}

    def layer(self, tokens: Occurrences, depth: int) -> tuple[int, Callable[[Batch], Floats]]:
        """The width and the vectors of a layer below the encoder. In layer 0, a token's is the same anywhere."""
        by_form = self._lookup.static(tokens.forms)
        return self._lookup.width, lambda batch: by_form[tokens.form_at[batch.positions]]
