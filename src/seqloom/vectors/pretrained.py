"""A Hugging Face model's input embeddings as a small table. The rest of that model is never loaded."""

import json
from pathlib import Path

import numpy as np
from safetensors import safe_open
from tokenizers import BertWordPieceTokenizer, Tokenizer

from seqloom.errors import InputError, require_extra
from seqloom.text.tables import Floats, PieceTable, Table
from seqloom.vectors.hub import CHOICES, find_file
from seqloom.vectors.reduce import principal_components

_TABLE_NAMES = (
    *("word_embeddings.weight", "wte.weight", "embed_tokens.weight", "tok_embeddings.weight"),
    *("shared.weight", "embedding.weight", "embeddings"),
)


def load_table(source: str, *, width: int) -> PieceTable:
    """`source` is a model's name or folder. The table keeps at most `width` dimensions."""
    try:
        tokenizer = read_tokenizer(source)
        rows = _read_embeddings(source)
    except InputError:
        raise
    except Exception as error:  # the tokenizers library raises bare Exceptions
        raise InputError(f"{source}: cannot read this model ({error}). Fetch it again. {CHOICES}") from error
    if max(tokenizer.get_vocab().values()) >= len(rows):
        raise InputError(f"{source}: the tokenizer has more pieces than the model has vectors. {CHOICES}")
    description = tokenizer.to_str()

    rows = principal_components(rows, width)
    model = json.loads(description)["model"]
    unknown = tokenizer.token_to_id(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")
    if unknown is not None:
        rows[unknown] = 0
    return PieceTable(plain_name(source), Table.quantise(rows), description)


def plain_name(source: str) -> str:
    """A folder's place on this machine is nobody's business once the model is shared."""
    return Path(source).expanduser().resolve().name if Path(source).expanduser().is_dir() else source


def read_tokenizer(source: str, advice: str = CHOICES) -> Tokenizer:
    path = find_file(source, "tokenizer.json", "vocab.txt", advice=advice)
    if path is None:
        raise InputError(f"{source}: has neither tokenizer.json nor vocab.txt. {advice}")
    if path.name == "tokenizer.json":
        tokenizer = Tokenizer.from_file(str(path))
    else:
        config = find_file(source, "tokenizer_config.json", advice=advice)
        lowercase = json.loads(config.read_bytes()).get("do_lower_case", True) if config else True
        tokenizer = Tokenizer.from_str(BertWordPieceTokenizer(str(path), lowercase=lowercase).to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _read_embeddings(source: str) -> Floats:
    require_extra("Reading a model's vectors", "train", ["ml_dtypes"])
    import ml_dtypes  # noqa: F401  # teaches NumPy bfloat16, in which recent models are stored

    path = find_file(source, "model.safetensors", "model.safetensors.index.json")
    if path is not None and path.suffix == ".json":
        shards = json.loads(path.read_bytes())["weight_map"]
        path = find_file(source, shards[_table_name(source, list(shards))])
    if path is None:
        raise InputError(f"{source}: has no model.safetensors, and pickled weights are never read. {CHOICES}")
    with safe_open(path, framework="numpy") as weights:
        return weights.get_tensor(_table_name(source, weights.keys())).astype(np.float32)


def _table_name(source: str, names: list[str]) -> str:
    for ending in _TABLE_NAMES:
        for name in names:
            if f".{name}".endswith(f".{ending}"):
                return name
    raise InputError(f"{source}: found no table of input embeddings among its weights. {CHOICES}")
