"""What to try, and in what order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from seqloom.errors import InputError
from seqloom.training.settings import Settings

# Cheapest first: each family, then two ways, the merges, trained vectors and a stack.
_LABELLED: list[dict[str, Any]] = [
    *({"encoder": name} for name in ("bag", "rnn", "ffn", "gru", "lstm", "cnn", "bilstm", "attention")),
    *({"encoder": "bilstm"} | change for change in ({"merge": "sum"}, {"merge": "average"}, {"freeze": False})),
    {"encoder": "bilstm", "layers": 2},
]
_DEFAULTS: dict[str, list[dict[str, Any]]] = {
    "tag": _LABELLED,
    "classify": [{"name": "bag + n-grams", "encoder": "bag", "ngrams": True}, *_LABELLED[1:]],
    "lm": [
        *({"encoder": name} for name in ("rnn", "gru", "lstm", "ffn", "cnn", "attention")),
        {"encoder": "lstm", "layers": 2},
    ],
}
_BASELINE = {"encoder": "bag"}
# These decide what the data is. Scores on different data cannot be compared.
_FOR_ALL = ("seed", "dev_share", "unit", "segmenter", "vocabulary", "min_count", "stream", "class_weights")
_PATIENCE = 3


@dataclass(frozen=True)
class Candidate:
    name: str
    given: dict[str, Any]
    """The settings that `train` would need."""
    settings: Settings


def plan(task: str, encoders: Sequence[str] | None, listed: Any, shared: Mapping[str, Any]) -> list[Candidate]:
    """`listed` is a config file's candidates, and `shared` the settings for all. The first is the baseline."""
    if "encoder" in shared:
        raise InputError("encoder: each candidate has its own. Name them with --encoders, such as cnn,gru.")
    if encoders is not None:
        listed = [{"encoder": name.strip()} for name in encoders if name.strip()]
    if listed is None:
        return _defaults(task, shared)
    if not listed or not isinstance(listed, list | tuple) or not all(isinstance(each, Mapping) for each in listed):
        raise InputError(
            'candidates: give one or more, each a table of settings under [[candidates]], such as encoder = "cnn".'
        )
    candidates = [_candidate(task, each, shared) for each in listed]
    names = [each.name for each in candidates]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{twice}: two candidates are called this. Leave one out, or give each a name.")
    return sorted(
        candidates, key=lambda each: sum(weight.numel() for weight in each.settings.sketch_encoder().parameters())
    )


def _defaults(task: str, shared: Mapping[str, Any]) -> list[Candidate]:
    """Without those that the shared settings rule out or make the same as another."""
    usual = [each for each in _DEFAULTS[task] if each != _BASELINE and not each.keys() & shared.keys()]
    has_vectors = str(shared.get("vectors", "auto")).lower() not in ("none", "onehot")
    return [_candidate(task, each, shared) for each in (_BASELINE, *usual) if has_vectors or "freeze" not in each]


def _candidate(task: str, own: Mapping[str, Any], shared: Mapping[str, Any]) -> Candidate:
    own = dict(own)
    name = own.pop("name", None)
    if fixed := next((setting for setting in _FOR_ALL if setting in own), None):
        raise InputError(f"{fixed}: candidates are comparable only if they share this. Set it once, above them all.")
    given = {"patience": _PATIENCE, **shared, **own}
    settings = Settings.for_task(task, given)
    given = {"encoder": settings.encoder} | given
    if (task, settings.encoder) == ("classify", "bag"):
        given.setdefault("ngrams", False)  # word pairs would tell it the order
    changes = (f"{key}={str(value).lower()}" for key, value in own.items() if key != "encoder")
    return Candidate(str(name or " ".join([settings.encoder, *changes])), given, Settings.for_task(task, given))
