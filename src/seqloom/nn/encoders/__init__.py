"""Encoders give each token a vector that depends on its neighbours. `--encoder` picks a row of this table."""

from seqloom.nn.encoders.base import Encoder
from seqloom.nn.encoders.recurrent import BiLSTM

ENCODERS: dict[str, type[Encoder]] = {
    "bilstm": BiLSTM,
}

__all__ = ["ENCODERS", "BiLSTM", "Encoder"]
