"""A Hugging Face model's files, as our own network."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor

from seqloom.errors import InputError
from seqloom.nn.backbone import Backbone, Shape
from seqloom.text.pieces import MARKS
from seqloom.text.tables import Table
from seqloom.vectors.hub import find_file
from seqloom.vectors.pretrained import plain_name, read_tokenizer

ADVICE = (
    "Give --backbone the name or folder of a BERT, DistilBERT, RoBERTa, XLM-R, MiniLM or MPNet model that has "
    "safetensors weights."
)
# RoBERTa's kind number their places from after the padding piece's id.
_SKIPS_PLACES = {
    "bert": False,
    "distilbert": False,
    "roberta": True,
    "xlm-roberta": True,
    "camembert": True,
    "mpnet": True,
}
# Each of our parts, as BERT, DistilBERT and MPNet call it.
_PARTS = {
    "queries": r"attention\.(self\.query|q_lin|attn\.q)",
    "keys": r"attention\.(self\.key|k_lin|attn\.k)",
    "values": r"attention\.(self\.value|v_lin|attn\.v)",
    "merge": r"attention\.(output\.dense|out_lin|attn\.o)",
    "first_norm": r"(attention\.(output\.)?LayerNorm|sa_layer_norm)",
    "expand": r"(intermediate\.dense|ffn\.lin1)",
    "contract": r"(output\.dense|ffn\.lin2)",
    "second_norm": r"(output\.LayerNorm|output_layer_norm)",
}
_ENDINGS = {"weight": "(weight|gamma)", "bias": "(bias|beta)"}


@dataclass
class Source:
    name: str
    tokenizer_json: str
    table: Table
    network: Backbone


def read_shape(source: str, layers: int) -> tuple[Shape, dict[str, Any]]:
    """With the model's own description of itself. Unless `layers` is 0, only that many are kept."""
    try:
        config = json.loads(_needed(source, "config.json").read_bytes())
        family = config.get("model_type")
        is_usual = config.get("hidden_act", config.get("activation")) == "gelu" and not config.get("is_decoder")
        if (
            family not in _SKIPS_PLACES
            or not is_usual
            or config.get("position_embedding_type", "absolute") != "absolute"
        ):
            raise InputError(f"{source}: this kind of model ({family}) cannot be a backbone. {ADVICE}")
        names = ("num_hidden_layers", "hidden_size", "num_attention_heads", "intermediate_size")
        depth, *sizes = (
            config[name] for name in (("n_layers", "dim", "n_heads", "hidden_dim") if "dim" in config else names)
        )
        places = config["max_position_embeddings"] - _first_place(config)
    except InputError:
        raise
    except (ValueError, KeyError, AttributeError, TypeError) as error:
        raise InputError(f"{source}: cannot read its config.json ({error!r}). {ADVICE}") from error
    if layers > depth:
        raise InputError(f"backbone_layers={layers}: {source} has only {depth}. Give that many at most.")
    buckets = config.get("relative_attention_num_buckets", 32) if family == "mpnet" else 0
    return Shape(layers or depth, *sizes, places, config.get("layer_norm_eps", 1e-12), buckets), config  # type: ignore[call-arg]


def _first_place(config: dict[str, Any]) -> int:
    return (config.get("pad_token_id", 1) + 1) * _SKIPS_PLACES[config["model_type"]]


def _needed(source: str, name: str) -> Path:
    if (path := find_file(source, name, advice=ADVICE)) is None:
        raise InputError(f"{source}: has no {name}. {ADVICE}")
    return path


def read_backbone(source: str, layers: int) -> Source:
    shape, config = read_shape(source, layers)
    try:
        tokenizer = read_tokenizer(source, advice=ADVICE)
        with safe_open(_needed(source, "model.safetensors"), framework="pt") as file:
            table, weights = _weights(file, shape, _first_place(config))
        network = from_weights(shape, weights)
    except InputError:
        raise
    except Exception as error:  # the tokenizers library raises bare Exceptions
        raise InputError(f"{source}: cannot read this model ({error}). Fetch it again. {ADVICE}") from error
    if max(tokenizer.get_vocab().values()) >= len(table) or len(tokenizer.encode("").ids) != 2:
        raise InputError(f"{source}: its tokenizer does not fit its weights. {ADVICE}")
    return Source(plain_name(source), tokenizer.to_str(), Table.quantise(table.numpy()), network)


def from_weights(shape: Shape, weights: dict[str, Tensor]) -> Backbone:
    with torch.device("meta"):
        network = Backbone(shape, marks=MARKS)
    network.load_state_dict(weights, assign=True)
    return network.eval()


def _weights(file: Any, shape: Shape, first_place: int) -> tuple[Tensor, dict[str, Tensor]]:
    """The table of pieces, and the rest by our names. A model that was saved with a head has a prefix on its own."""
    names = file.keys()

    def find(pattern: str, *, is_needed: bool = True) -> Tensor:
        name = next((each for each in names if re.fullmatch(rf"(.*\.)?{pattern}", each)), None)
        if name is None and is_needed:
            raise LookupError("a weight is missing")
        return torch.zeros(1, 1) if name is None else file.get_tensor(name).float().clone()

    # Every text is of the first type, so that vector joins those of the places.
    places = (
        find(r"position_embeddings\.weight")[first_place:] + find(r"token_type_embeddings\.weight", is_needed=False)[0]
    )
    weights = {"places": places, "marks": torch.zeros(MARKS, shape.width)}
    weights |= {"distances": find(r"relative_attention_bias\.weight")} if shape.buckets else {}
    for ending, theirs in _ENDINGS.items():
        weights[f"norm.{ending}"] = find(rf"embeddings\.LayerNorm\.{theirs}")
        for layer in range(shape.layers):
            own = {part: find(rf"layer\.{layer}\.{pattern}\.{theirs}") for part, pattern in _PARTS.items()}
            own["attend"] = torch.cat([own.pop(part) for part in ("queries", "keys", "values")])
            weights |= {f"layers.{layer}.{part}.{ending}": weight for part, weight in own.items()}
    return find(r"word_embeddings\.weight"), weights
