"""A vector for each token, from any layer of a tagger or a classifier."""

from collections.abc import Iterator, Sequence

import numpy as np

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.runtime.folder import Manifest
from seqloom.runtime.lookup import Lookup
from seqloom.runtime.results import Embedded, Pooled, embedding_of
from seqloom.runtime.session import Graph
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.windows import Batch, Windows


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

    def __call__(self, examples: Sequence[Example], tokens: Occurrences, windows: Windows) -> list[Embedded | Pooled]:
        width = self._width if self._layer else self._lookup.width
        if self._pooled:  # summed as they come, since a long text's vectors would fill memory
            sums = np.zeros((len(examples), width))
            for batch, states in self._states(tokens, windows):
                owners = tokens.owners[batch.positions[:, 0]]
                np.add.at(sums, owners, states.sum(axis=1, where=batch.middle[..., None], dtype=np.float64))
            means = (sums / np.maximum(np.diff(tokens.bounds), 1)[:, None]).astype(np.float32)
            return [Pooled(text=each.text, id=each.id, vector=mean) for each, mean in zip(examples, means, strict=True)]

        vectors = np.empty((len(tokens), width), dtype=np.float32)
        for batch, states in self._states(tokens, windows):
            vectors[batch.positions[batch.middle]] = states[batch.middle]
        results = []
        for index, example in enumerate(examples):
            extents = tokens.extents(index)
            strings = [example.text[start:end] for start, end in extents]
            results.append(embedding_of(example, strings, extents, vectors[tokens.of_text(index)], pooled=False))
        return results

    def _states(self, tokens: Occurrences, windows: Windows) -> Iterator[tuple[Batch, Floats]]:
        batches = windows.batches()
        if not self._layer:
            by_form = self._lookup.static(tokens.forms)
            yield from ((batch, by_form[tokens.form_at[batch.positions]]) for batch in batches)
            return
        vectors_at = self._lookup.embed(tokens)
        for batch in batches:
            inputs = {"vectors": vectors_at(batch.positions), "mask": batch.mask, "middle": batch.middle}
            yield batch, self._graph(self._output, **{name: inputs[name] for name in self._input_names})
