"""A pretrained transformer as the source of the vectors that our graphs take."""

from collections.abc import Callable, Sequence

import numpy as np

from seqloom.data.example import Example, read_tokens
from seqloom.runtime.folder import BACKBONE_GRAPH, BACKBONE_PIECES, Folder
from seqloom.runtime.graph import Graph
from seqloom.runtime.inputs import Feed, VectorInputs
from seqloom.text.occurrences import Occurrences
from seqloom.text.pieces import PieceCutter, piece_windows
from seqloom.text.tables import Floats
from seqloom.text.windows import Batch, Indices, Windows


class BackboneInputs(VectorInputs):
    def __init__(self, folder: Folder, truncate: int | None) -> None:
        super().__init__(folder, truncate)
        self._for_tags = folder.manifest.task == "tag"
        self._cutter = PieceCutter((folder.path / BACKBONE_PIECES).read_text("utf-8"), for_tags=self._for_tags)
        self._table, self._marks = folder.table("backbone.table"), folder.tensors["backbone.marks"]
        self._graph = Graph(folder.path / BACKBONE_GRAPH, threads=1)
        self.depth = folder.manifest.backbone["layers"]
        self.memory: dict[bytes, Floats] | None = None
        """If it is set, each window's vectors are kept there. Saving a model reads its dev data several times."""

    def read(self, examples: Sequence[Example]) -> tuple[Occurrences, Windows]:
        tokens = read_tokens(examples, per_word=self._manifest.per_word, limit=self._limit)
        tokens.pieces = pieces = self._cutter([example.text for example in examples], tokens)
        documents = [example.document if self._for_tags else None for example in examples]
        settings = self._manifest.settings
        return tokens, piece_windows(
            pieces, tokens.bounds, documents, size=settings["window"], margin=settings["margin"]
        )

    def feed(self, tokens: Occurrences) -> Feed:
        features, contextual = super().feed(tokens), self._output(tokens, "vectors", self._lookup.width)

        def fed(batch: Batch) -> dict[str, Floats]:
            inputs = features(batch)
            inputs["vectors"] += contextual(batch)
            return inputs

        return fed

    def layer(self, tokens: Occurrences, depth: int) -> tuple[int, Callable[[Batch], Floats]]:
        width, pieces = self._table.width, tokens.pieces
        assert pieces is not None

        def static(batch: Batch) -> Floats:
            rows = pieces.rows(batch.positions)
            return rows.shares @ self._table[rows.ids]

        return width, self._output(tokens, f"layer_{depth}", width) if depth else static

    def _output(self, tokens: Occurrences, name: str, width: int) -> Callable[[Batch], Floats]:
        pieces = tokens.pieces
        assert pieces is not None

        def run(batch: Batch) -> Floats:
            vectors = np.empty((*batch.positions.shape, width), dtype=np.float32)
            lengths = pieces.lengths(batch.positions)
            for length in np.unique(lengths):  # with no padding, a window's answer is the same in any company
                rows = pieces.rows(batch.positions[own := lengths == length])
                vectors[own] = rows.shares @ self._run(name, rows.ids, rows.marks)
            return vectors

        return run

    def _run(self, output: str, ids: Indices, marks: Indices) -> Floats:
        if self.memory is None:
            return self._graph(output, pieces=self._table[ids] + self._marks[marks])
        keys = [output.encode() + row.tobytes() for row in np.hstack([ids, marks])]
        if not all(key in self.memory for key in keys):
            self.memory.update(
                zip(keys, self._graph(output, pieces=self._table[ids] + self._marks[marks]), strict=True)
            )
        return np.stack([self.memory[key] for key in keys])
