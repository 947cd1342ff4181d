"""A vector for each token, from any layer of a tagger or a classifier."""

from collections.abc import Sequence

import numpy as np

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.runtime.folder import Manifest
from seqloom.runtime.lookup import Lookup
from seqloom.runtime.results import Embedded, Pooled, embedding_of
from seqloom.runtime.session import Graph
from seqloom.text.features import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.windows import BATCH_TOKENS, group_by_length


class WindowEmbedder:
    """Layer 0 is the static input."""

    def __init__(self, manifest: Manifest, lookup: Lookup, graph: Graph, *, layer: int, pooled: bool) -> None:
        self._layer, self._output = layer, f"layer_{layer}"
        if self._layer and self._output not in manifest.graphs["encoder"]["outputs"]:
            raise InputError(
                "--layer: this encoder shortens the text (a stride, a local pool or valid padding), so above "
                "layer 0 its vectors belong to no token. Give --layer 0, or use another model."
            )
        self._input_names = manifest.graphs["encoder"]["inputs"]
        self._width = manifest.encoder["output_width"]
        self._lookup, self._graph, self._pooled = lookup, graph, pooled

    def __call__(self, examples: Sequence[Example], tokens: Occurrences) -> list[Embedded | Pooled]:
        by_text = np.split(self._vectors(tokens), tokens.windows.bounds[1:-1])
        return [
            embedding_of(example, own.strings, zip(own.starts, own.ends, strict=True), vectors, pooled=self._pooled)
            for example, own, vectors in zip(examples, tokens.windows.texts, by_text, strict=True)
        ]

    def _vectors(self, tokens: Occurrences) -> Floats:
        if not self._layer:
            return self._lookup.static(tokens.forms)[tokens.form_at]
        windows, vectors_at = tokens.windows, self._lookup.embed(tokens)
        vectors = np.empty((len(tokens.form_at), self._width), dtype=np.float32)
        for batch in map(windows.batch, group_by_length(windows.lengths, BATCH_TOKENS)):
            inputs = {"vectors": vectors_at(batch.positions), "mask": batch.mask, "middle": batch.middle}
            states = self._graph(self._output, **{name: inputs[name] for name in self._input_names})
            vectors[batch.positions[batch.middle]] = states[batch.middle]
        return vectors
