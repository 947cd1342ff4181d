"""A vector for each token, from any layer of a tagger or a classifier."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.runtime.folder import Manifest
from seqloom.runtime.inputs import VectorInputs
from seqloom.runtime.results import Embedded, Pooled, embedding_of
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.windows import Batch, Windows, join_middles

Encode = Callable[[Occurrences, list[Batch], str], Iterator[Floats]]


class WindowEmbedder:
    """Layer 0 is the static input. A backbone's layers follow it, and then the encoder's."""

    def __init__(self, manifest: Manifest, inputs: VectorInputs, encode: Encode, *, layer: int, pooled: bool) -> None:
        self._layer, self._output = layer, f"layer_{layer - inputs.depth}"
        if layer > inputs.depth and self._output not in manifest.graphs["encoder"]["outputs"]:
            raise InputError(
                "--layer: this encoder shortens the text (a stride, a local pool or valid padding), so above "
                "layer 0 its vectors belong to no token. Give --layer 0, or use another model."
            )
        self._width = manifest.encoder["output_width"]
        self._inputs, self._encode, self._pooled = inputs, encode, pooled

    def __call__(self, examples: Sequence[Example], tokens: Occurrences, windows: Windows) -> list[Embedded | Pooled]:
        batches = windows.batches()
        if self._layer > self._inputs.depth:
            width, found = self._width, self._encode(tokens, batches, self._output)
        else:
            width, vectors_of = self._inputs.layer(tokens, self._layer)
            found = map(vectors_of, batches)
        if self._pooled:  # summed as they come, since a long text's vectors would fill memory
            sums = np.zeros((len(examples), width))
            for batch, states in zip(batches, found, strict=True):
                owners = tokens.owners[batch.positions[batch.middle]]
                firsts = np.flatnonzero(np.diff(owners, prepend=-1))
                np.add.at(sums, owners[firsts], np.add.reduceat(states[batch.middle], firsts, dtype=np.float64))
            means = (sums / np.maximum(np.diff(tokens.bounds), 1)[:, None]).astype(np.float32)
            return [Pooled(text=each.text, id=each.id, vector=mean) for each, mean in zip(examples, means, strict=True)]

        vectors = join_middles(batches, found, width=width)
        results = []
        for index, example in enumerate(examples):
            extents = tokens.extents(index)
            strings = [example.text[start:end] for start, end in extents]
            results.append(embedding_of(example, strings, extents, vectors[tokens.of_text(index)], pooled=False))
        return results
