"""Which steps attend to which. Queries, keys, values and the result are all (batch, time, heads, head_width)."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

_BLOCK = 16


class FullPattern:
    """Every step attends to every real step or, if causal, to every one so far."""

    def __init__(self, mask: Tensor, *, causal: bool) -> None:
        self._causal = causal
        # FlashAttention takes no mask. None is needed if nothing is padded, or if no step looks ahead to it.
        unmasked = causal or (not torch.onnx.is_in_onnx_export() and bool(mask.all()))
        self._allowed = None if unmasked else mask[:, None, None]

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return _attend(queries, keys, values, self._allowed, causal=self._causal)


class WindowPattern:
    """Each step attends to those within `context`, and to the first `global_tokens`, which attend to all.

    The queries go in blocks, and each block gathers only the keys near it. No array has two axes of time, so
    time and memory are linear in length.
    """

    def __init__(self, mask: Tensor, *, context: int, global_tokens: int, causal: bool) -> None:
        time, device = mask.shape[1], mask.device
        starts = _BLOCK * torch.arange((time + _BLOCK - 1) // _BLOCK, device=device)[:, None]
        asking = starts + torch.arange(_BLOCK, device=device)  # (blocks, queries)
        asked = starts + torch.arange(-context, _BLOCK + (0 if causal else context), device=device)  # (blocks, keys)
        allowed = ((asked[:, None] - asking[..., None]).abs() <= context) & (asked[:, None] >= global_tokens)
        if global_tokens:
            asked = torch.cat([asked, 0 * starts + torch.arange(global_tokens, device=device)], dim=1)
            allowed = functional.pad(allowed, (0, global_tokens), value=True)
        if causal:
            allowed = allowed & (asked[:, None] <= asking[..., None])
        lengths = mask.sum(dim=1)[:, None, None, None]
        # Padding may look anywhere, since a softmax over nothing is not a number.
        allowed = (allowed & (asked[:, None] < lengths)) | (asking[..., None] >= lengths)
        self._allowed = allowed.flatten(0, 1)[:, None]
        self._asking, self._asked = asking.clamp(max=time - 1), asked.clamp(0, time - 1)
        self._steps = torch.arange(time, device=device)
        # If causal, the first few steps have nothing to see but each other, which the blocks already give them.
        self._seeing_all = 0 if causal else global_tokens
        self._mask = mask

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        batch, time, heads, head_width = queries.shape
        blocks = _blocks(queries, self._asking), _blocks(keys, self._asked), _blocks(values, self._asked)
        near = _attend(*blocks, self._allowed).reshape(batch, -1, heads, head_width).index_select(1, self._steps)
        if not self._seeing_all:
            return near
        first = torch.arange(self._seeing_all, device=queries.device).clamp(max=time - 1)
        far = _attend(queries.index_select(1, first), keys, values, self._mask[:, None, None])
        is_global = (self._steps < self._seeing_all)[:, None, None]
        return torch.where(is_global, far.index_select(1, self._steps.clamp(max=self._seeing_all - 1)), near)


class CachePattern:
    """New steps attend, causally, to each other and to each layer's cache of earlier keys and values.

    A cache is (batch, heads, slots, head_width). With a `context` it has slots for the `global_tokens` and then for
    the latest `context` steps; without one it grows.
    """

    def __init__(self, caches: Sequence[Tensor], seen: Tensor, time: int, *, context: int, global_tokens: int) -> None:
        latest, device = caches[0].shape[2] - global_tokens, seen.device
        self.steps = seen + torch.arange(time, device=device)
        asking, asked = self.steps[:, None], seen + torch.arange(-latest, time, device=device)
        allowed = (asked <= asking) & (asked >= 0)
        if context:
            allowed = allowed & (asked >= asking - context)
        self._keep = None
        if global_tokens:
            first = torch.arange(global_tokens, device=device)
            # A global token is read among the new steps when it is one of them, and afterwards from its own slot.
            arrived = (asked < global_tokens) & (asked >= seen) & (asked <= asking)
            allowed = arrived | (allowed & (asked >= global_tokens))
            allowed = torch.cat([(first < seen).expand(time, -1), allowed], dim=1)
            arriving = global_tokens + latest + (first - seen).clamp(max=time - 1)
            recent = global_tokens + time + torch.arange(latest, device=device)
            self._keep = torch.cat([torch.where(first < seen, first, arriving), recent])
        self._allowed, self._context, self._caches = allowed, context, iter(caches)
        self.next_caches: list[Tensor] = []

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """To be called once for each layer, lowest first."""
        return _attend(queries, self._after_cache(keys), self._after_cache(values), self._allowed)

    def _after_cache(self, new: Tensor) -> Tensor:
        joined = torch.cat([next(self._caches), new.transpose(1, 2)], dim=2)
        kept = joined[:, :, -self._context :] if self._keep is None else joined.index_select(2, self._keep)
        self.next_caches.append(kept)
        return joined.transpose(1, 2)


Pattern = FullPattern | WindowPattern | CachePattern


def _blocks(vectors: Tensor, steps: Tensor) -> Tensor:
    """(batch * blocks, steps in a block, heads, head_width)"""
    return vectors.index_select(1, steps.flatten()).reshape(-1, steps.shape[1], *vectors.shape[2:])


def _attend(queries: Tensor, keys: Tensor, values: Tensor, allowed: Tensor | None, *, causal: bool = False) -> Tensor:
    return functional.scaled_dot_product_attention(
        queries.transpose(1, 2),
        keys.transpose(1, 2),
        values.transpose(1, 2),
        allowed,
        is_causal=causal,
        enable_gqa=keys.shape[2] != queries.shape[2],
    ).transpose(1, 2)
