"""Encoders give each step a vector that depends on its neighbours. `--encoder` picks a row of this table."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from seqloom.nn.encoders.attention import Attention
from seqloom.nn.encoders.bag import Bag
from seqloom.nn.encoders.base import Encoder
from seqloom.nn.encoders.convolutional import Convolutional
from seqloom.nn.encoders.feedforward import FeedForward
from seqloom.nn.encoders.recurrent import Recurrent


class Family(NamedTuple):
    build: Callable[..., Encoder]
    """Takes `input_width`, `width`, `dropout` and the options."""
    options: tuple[str, ...]
    """The other arguments that `--set` may give. Their defaults are those of `build`."""
    training: dict[str, Any]
    """The training settings whose defaults differ for this family."""
    language: dict[str, Any] | None = None
    """The defaults that make it a good causal encoder for a language model, or None if nothing can."""


_TWO_WAY = ("layers", "merge")
_CONVOLUTION = ("layers", "kernels", "channels", "dilation", "residual", "padding", "stride", "pool", "pool_size")
_ATTENTION = ("layers", "heads", "kv_heads", "context", "global_tokens", "causal")

ENCODERS = {
    "bag": Family(Bag, (), {"pooling": "mean", "context_features": False}, {}),
    "ffn": Family(
        FeedForward, ("layers", "context", "causal"), {}, {"causal": True, "context": 8, "learning_rate": 0.006}
    ),
    "rnn": Family(partial(Recurrent, cell="rnn"), ("layers",), {}, {}),
    "lstm": Family(partial(Recurrent, cell="lstm"), ("layers",), {}, {}),
    "gru": Family(partial(Recurrent, cell="gru"), ("layers",), {}, {}),
    "birnn": Family(partial(Recurrent, cell="rnn", bidirectional=True), _TWO_WAY, {}),
    "bilstm": Family(partial(Recurrent, cell="lstm", bidirectional=True), _TWO_WAY, {}),
    "bigru": Family(partial(Recurrent, cell="gru", bidirectional=True), _TWO_WAY, {}),
    "cnn": Family(Convolutional, _CONVOLUTION, {"learning_rate": 0.002}, {"padding": "causal", "learning_rate": 0.005}),
    "attention": Family(
        Attention, _ATTENTION, {"learning_rate": 0.002}, {"causal": True, "tied": False, "learning_rate": 0.003}
    ),
}

__all__ = ["ENCODERS", "Attention", "Bag", "Convolutional", "Encoder", "FeedForward", "Recurrent"]
