"""PyTorch layers. They take `(batch, time, width)` floats and a mask that is true at real steps, with padding
at the end of each row, and know nothing of files or tasks."""

# ruff: noqa: E402
from seqloom.errors import require_extra

require_extra("seqloom.nn", "train", ["torch"])

from seqloom.nn.embedding import TokenEmbedding
from seqloom.nn.encoders import ENCODERS, Attention, Bag, Convolutional, Encoder, FeedForward, Recurrent
from seqloom.nn.heads import CRFHead, SoftmaxHead
from seqloom.nn.pooling import POOLINGS, AttentionPooling, LastPooling, MaxPooling, MeanPooling

__all__ = [
    "ENCODERS",
    "POOLINGS",
    "Attention",
    "AttentionPooling",
    "Bag",
    "CRFHead",
    "Convolutional",
    "Encoder",
    "FeedForward",
    "LastPooling",
    "MaxPooling",
    "MeanPooling",
    "Recurrent",
    "SoftmaxHead",
    "TokenEmbedding",
]
