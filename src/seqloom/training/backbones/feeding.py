"""A backbone's vectors for the tokens of some texts, in PyTorch."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import torch
from huggingface_hub import cached_assets_path
from torch import Tensor

from seqloom.data.example import Example
from seqloom.errors import writing
from seqloom.nn.backbone import Backbone
from seqloom.text.occurrences import Occurrences
from seqloom.text.pieces import PieceCutter, piece_windows
from seqloom.text.windows import Indices, Windows
from seqloom.training.backbones.reading import Source
from seqloom.training.precision import LEAST_WIDTH, has_bfloat16
from seqloom.training.progress import Reporter
from seqloom.training.settings import Settings

_MOST_IN_MEMORY = 2**29


class BackboneFeed:
    def __init__(
        self, source: Source, examples: Sequence[Example], tokens: Occurrences, settings: Settings, *, for_tags: bool
    ) -> None:
        cutter = PieceCutter(source.tokenizer_json, for_tags=for_tags)
        self._source, self._bounds, self._settings = source, tokens.bounds, settings
        self.pieces = cutter([example.text for example in examples], tokens)
        self.known_share = float(np.mean(self.pieces.ids != cutter.unknown)) if len(tokens) else 1.0
        self._documents = [example.document if for_tags else None for example in examples]
        self.is_exact = True
        """Whether it must keep to float32, to be compared with an export."""
        self._kept: Any = None

    def windows(self, random: np.random.Generator | None = None) -> Windows:
        size, margin = self._settings.window, self._settings.margin
        return piece_windows(self.pieces, self._bounds, self._documents, size=size, margin=margin, random=random)

    def __call__(self, backbone: Backbone | None, mix: Tensor | None, positions: Indices) -> Tensor:
        """(batch, tokens, width): the top layer, or a `mix` of all. With no `backbone`, from what was kept."""
        if backbone is not None:
            layers = self._layers(backbone, positions, every=mix is not None)
            return layers[:, :, 0] if mix is None else mix @ layers
        assert mix is not None
        codes, scales = (torch.as_tensor(each[positions], device=mix.device) for each in self._kept)
        return ((mix * scales)[:, :, None] @ codes.float())[:, :, 0]

    @torch.no_grad()
    def keep(self, device: torch.device, reporter: Reporter) -> None:
        """Run a frozen backbone once, and keep every layer's vectors at a byte a number."""
        if self._kept is not None:
            return
        backbone = self._source.network.to(device)
        shape = int(self._bounds[-1]), backbone.shape.layers + 1, backbone.shape.width
        codes, scales = _room_for(shape), np.empty(shape[:2], dtype=np.float32)
        for batch in reporter.track(self.windows().batches(), "running the backbone"):
            layers = self._layers(backbone, batch.positions, every=True)[torch.from_numpy(batch.middle)]
            steps, positions = layers.abs().amax(dim=-1, keepdim=True) / 127, batch.positions[batch.middle]
            codes[positions] = (layers / steps).round().to(torch.int8).numpy(force=True)
            scales[positions] = steps[..., 0].numpy(force=True)
        self._kept = codes, scales
        backbone.cpu()

    @torch.no_grad()
    def means(self, owners: Indices, device: torch.device, reporter: Reporter) -> Tensor:
        """(texts, layers, width): the mean of each text's tokens. `owners` has the text of each position."""
        backbone, self.is_exact = self._source.network.to(device), False
        sums = torch.zeros(len(self._bounds) - 1, backbone.shape.layers + 1, backbone.shape.width)
        for batch in reporter.track(self.windows().batches(), "running the backbone"):
            layers = self._layers(backbone, batch.positions, every=True)[torch.from_numpy(batch.middle)]
            sums.index_add_(0, torch.from_numpy(owners[batch.positions[batch.middle]]), layers.cpu())
        backbone.cpu()
        return sums / torch.from_numpy(np.diff(self._bounds)).clamp(min=1)[:, None, None]

    def _layers(self, backbone: Backbone, positions: Indices, *, every: bool) -> Tensor:
        """(batch, tokens, layers, width)"""
        rows, device = self.pieces.rows(positions), backbone.places.device
        vectors, marks, mask, shares = (
            torch.as_tensor(each, device=device)
            for each in (self._source.table[rows.ids], rows.marks, rows.mask, rows.shares)
        )
        with self._precision(backbone):
            outputs = backbone(vectors, marks, mask)
        layers = torch.cat(outputs if every else outputs[-1:], dim=1).float()
        padded = layers.new_zeros(*mask.shape, layers.shape[1]).index_put((mask,), layers)
        return (shares @ padded).unflatten(2, (-1, backbone.shape.width))

    def _precision(self, backbone: Backbone) -> AbstractContextManager[Any]:
        device = backbone.places.device
        is_rounded = not self.is_exact and backbone.shape.width >= LEAST_WIDTH and has_bfloat16(device)
        return torch.autocast(device.type, torch.bfloat16) if is_rounded else nullcontext()


def _room_for(shape: tuple[int, ...]) -> Any:
    """Much data goes in a file with no name. The system's temporary folder is often in memory, so it is elsewhere."""
    if (size := int(np.prod(shape))) <= _MOST_IN_MEMORY:
        return np.empty(shape, dtype=np.int8)
    with writing("the cache (HF_ASSETS_CACHE)"), TemporaryFile(dir=cached_assets_path("seqloom", "layers")) as file:
        for _ in range(0, size, 2**24):  # a full disk is then an error here, and not a crash in the map
            file.write(bytes(2**24))
        return np.memmap(file, np.int8, "r+", shape=shape)
