"""Every training setting, with its default. The same defaults serve every corpus of a task."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from inspect import signature
from operator import ge, gt, lt
from pathlib import Path
from typing import Any

import torch

from seqloom.errors import TASKS, InputError, check_task, offer
from seqloom.io.files import DataFile
from seqloom.io.reading import Reading
from seqloom.nn import ENCODERS, POOLINGS, Encoder
from seqloom.text.units import SEGMENTERS
from seqloom.training.presets import PRESETS
from seqloom.vectors.choice import VECTOR_LIMIT

_TAG, _CLASSIFY, _LM, _LABELLED = ("tag",), ("classify",), ("lm",), ("tag", "classify")

_LM_DEFAULTS = {"encoder": "lstm", "window": 64, "epochs": 8, "patience": 3, "batch_tokens": 1024, "adversarial": 0.0}
_LM_DEFAULTS |= {"learning_rate": 0.008}
# Characters are few and common, so there is less to learn by heart.
_UNIT_DEFAULTS: dict[str, dict[str, Any]] = {
    "char": {"min_count": 1, "dropout": 0.0, "word_dropout": 0.0},
    "word": {"dropout": 0.2, "word_dropout": 0.05},
    "subword": {"dropout": 0.2, "word_dropout": 0.05},
}

_TRUE_OF_EVERY_LM = (("vectors", "none"), ("adversarial", "0"))
_CLASSIFY_DEFAULTS = {"patience": 3}
_WITH_A_BACKBONE = {"vectors": "none", "window": 128, "margin": 16, "int8": True, "pooling": "mean"}
_FINE_TUNING = {"freeze": False, "encoder": "bag", "width": 256, "word_features": False, "epochs": 3, "dropout": 0.1}
_FINE_TUNING |= {"learning_rate": 0.001, "feature_dropout": 0.0, "word_dropout": 0.0, "adversarial": 0.0}
_PROBE = {"freeze": True, "encoder": "bag", "pooling": "mean", "word_features": False, "ngrams": True}
_LEAST_PIECES = 32
MOST_INT8_LOSS = 0.2

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_KINDS = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    tuple: "whole numbers parted by commas",
}


def _setting(default: Any, **rules: Any) -> Any:
    """Rules: `choices`, `least`, `above`, `below`, the `tasks` that the setting belongs to, and whether it
    `shapes` the network, so that a trained model cannot change it."""
    return field(default=default, metadata=rules)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The manual's page of settings is written from the line under each."""

    preset: str = _setting("balanced", choices=PRESETS, shapes=True)
    """Changes several defaults at once."""
    encoder: str = _setting("bilstm", choices=ENCODERS, shapes=True)
    """The network that reads the tokens. It is `cnn`, except for a tagger of mostly Chinese text."""
    options: dict[str, Any] = field(default_factory=dict)
    """The encoder's own settings. Users give them by their own names, beside the others."""
    given: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    width: int = _setting(128, least=1, below=4097, shapes=True)
    """The size of a token's vector, and of the encoder's layers."""
    head: str = _setting("crf", choices=("crf", "softmax"), tasks=_TAG, shapes=True)
    """`crf` learns which tags follow which. `softmax` scores each token alone, and trains faster."""
    pooling: str = _setting("max", choices=POOLINGS, tasks=_CLASSIFY, shapes=True)
    """How the tokens' vectors become the text's."""
    ngrams: bool = _setting(True, tasks=_CLASSIFY, shapes=True)
    """Averages the network with a linear model over n-grams."""
    word_features: bool = _setting(True, tasks=_LABELLED, shapes=True)
    """Learns a vector for each word, shape and affix."""
    context_features: bool = _setting(True, tasks=_LABELLED, shapes=True)
    """With those, learns vectors for spacing, joining marks and word pairs."""
    feature_limit: int = _setting(200_000, least=1, tasks=_LABELLED)
    """How many of the commonest features get a vector."""

    unit: str = _setting("char", choices=_UNIT_DEFAULTS, tasks=_LM, shapes=True)
    """What a token is."""
    segmenter: str = _setting("jieba", choices=SEGMENTERS, tasks=_LM, shapes=True)
    """How words are found."""
    vocabulary: int = _setting(10_000, least=3, below=1_000_001, tasks=_LM, shapes=True)
    """The most units to know."""
    min_count: int = _setting(2, least=1, tasks=_LM, shapes=True)
    """How often a unit must occur to be known."""
    tied: bool = _setting(True, tasks=_LM, shapes=True)
    """Uses one table for the input and the output."""
    sampled: int = _setting(1000, least=0, tasks=_LM)
    """About how many wrong tokens a training step scores; 0 means all."""
    stream: bool = _setting(True, tasks=_LM)
    """Reads running text, and not one sentence a line."""

    vectors: str = _setting("auto", tasks=_LABELLED, shapes=True)
    """The pretrained vectors."""
    vector_width: int = _setting(256, least=1, tasks=_LABELLED, shapes=True)
    """How many dimensions of each pretrained table to keep."""
    vector_limit: int = _setting(VECTOR_LIMIT, least=2, tasks=_LABELLED, shapes=True)
    """How many words to read from a file of vectors."""
    freeze: bool = _setting(True, tasks=_LABELLED)
    """Keeps the pretrained vectors as they are. A backbone is trained unless this is given."""
    frozen_epochs: int = _setting(0, least=0, tasks=_LABELLED)
    """How long unfrozen vectors, a backbone, or an encoder from a language model, wait to be trained."""
    vector_learning_rate: float = _setting(0.001, above=0, tasks=_LABELLED)
    """The step size of unfrozen vectors."""

    backbone: str = _setting("none", tasks=_LABELLED, shapes=True, of_backbone=True)
    """A pretrained transformer to read the text first. `auto` chooses one for the data."""
    backbone_layers: int = _setting(0, least=0, tasks=_LABELLED, shapes=True, of_backbone=True)
    """If not 0, keeps only this many of its first layers."""
    backbone_learning_rate: float = _setting(0.0, least=0, tasks=_LABELLED, of_backbone=True)
    """Its peak step size. 0 chooses one by its size."""
    probe: bool = _setting(False, tasks=_CLASSIFY, shapes=True, of_backbone=True)
    """Fits only a linear model to the frozen backbone's mean vector and the n-grams, which suits few labels."""
    int8_loss: float = _setting(100.0, least=0, tasks=_LABELLED, of_backbone=True)
    """The dev points that int8 may cost a backbone, or else it stays in float32; 0.2 unless `int8` is given."""

    window: int = _setting(256, least=4)
    """The most tokens, or a backbone's pieces, read at once. In a language model, how far a gradient flows back."""
    margin: int = _setting(32, least=0, tasks=_LABELLED)
    """The tokens at a window's cut edge that are only context; a quarter of a window under 128."""
    truncate: int = _setting(0, least=0, tasks=_LABELLED)
    """If not 0, trains on only this many tokens of each text."""

    epochs: int = _setting(30, least=1)
    """The most epochs. Small data is repeated until an epoch has 50 steps."""
    patience: int = _setting(5, least=1)
    """Stops after this many epochs without a clearly better dev score; 3 with 30,000 tokens of dev data or more."""
    dev_share: float = _setting(0.1, above=0, below=1)
    """The share to hold out when there is no dev data."""
    batch_tokens: int = _setting(600, least=1)
    """The tokens in a batch, padding included."""
    learning_rate: float = _setting(0.003, above=0)
    """Adam's step size."""
    weight_decay: float = _setting(0.01, least=0)
    """AdamW's pull of the weights towards zero."""
    clip: float = _setting(1.0, above=0)
    """The largest norm of the gradient."""
    dropout: float = _setting(0.2, least=0, below=1)
    """The share of numbers hidden around the encoder."""
    feature_dropout: float = _setting(0.1, least=0, below=1, tasks=_LABELLED)
    """The share of a token's features hidden. Its pretrained vector is hidden half as often."""
    word_dropout: float = _setting(0.4, least=0, below=1)
    """The share of tokens that pose as unseen words; a quarter of it with no pretrained vectors."""
    adversarial: float = _setting(0.04, least=0, below=1, tasks=_LABELLED)
    """The size of the adversarial nudge. 0 trains nearly twice as fast, and a little less well."""
    class_weights: str = _setting("none", choices=("none", "balanced"), tasks=_CLASSIFY)
    """`balanced` makes a rare class count as much as a common one."""
    int8: bool = _setting(False, tasks=_LABELLED)
    """Runs the network in 8-bit integers. If it is not given, that is done where it pays and dev loses 0.2 at most."""
    seed: int = _setting(0, least=0, below=2**63)
    """The same seed, data and threads give the same model on one machine."""

    @classmethod
    def for_task(cls, task: str, given: Mapping[str, Any], *, by_character: bool = False) -> "Settings":
        """Check what the user gave. Values may be text, as `--set` passes them.

        `by_character` is for data in which most tokens are single characters, as in Chinese.
        """
        check_task(task)
        values = _defaults(task, given, by_character=by_character)
        encoder, family = values["encoder"], ENCODERS[values["encoder"]]
        options = {name: signature(family.build).parameters[name].default for name in family.options}
        options |= {name: values.pop(name) for name in family.options if name in values}
        for name, value in given.items():
            if name in options:
                options[name] = _checked(name, value, options[name], {})
            elif name not in _RULES:
                raise _unknown(name, encoder)
            elif task in (owners := _RULES[name].get("tasks", TASKS)):
                values[name] = _checked(name, value, getattr(cls, name), _RULES[name])
                if _RULES[name].get("of_backbone") and name != "backbone" and values["backbone"] == "none":
                    raise InputError(f"{name}: this setting is for a backbone. Add --backbone, or leave it out.")
            elif (name, _as_text(value)) not in _TRUE_OF_EVERY_LM:
                raise InputError(
                    f"{name}: this setting is for {' and '.join(map(repr, owners))}, not '{task}'. Leave it out."
                )
        # A small window needs no word about its margin.
        if "margin" not in given:
            values["margin"] = min(values.get("margin", cls.margin), values.get("window", cls.window) // 4)
        if task == "lm" and encoder == "attention" and not options["context"]:
            # Rotary positions fail at distances that training never met.
            options["context"] = values["window"]
        settings = cls(options=options, given=dict(given), **values)
        settings.check_together(task)
        return settings

    @classmethod
    def continuing(cls, task: str, earlier: Mapping[str, Any], given: Mapping[str, Any]) -> "Settings":
        """For going on from a trained model, which keeps its shape and its windows."""
        old = cls.for_task(task, earlier)
        fixed = {name: value for name, value in old.to_dict(task).items() if _RULES.get(name, _OPTION).get("shapes")}
        fixed |= {"freeze": old.freeze} if old.has_backbone else {}
        if "window" not in given:
            given = {name: earlier[name] for name in ("window", "margin") if name in earlier} | dict(given)
        if task == "lm":
            given = {"stream": old.stream, **given}
        if given.get("encoder", old.encoder) != old.encoder:
            raise cannot_change("encoder", old.encoder)
        if not old.has_backbone and _as_text(given.get("backbone")) != "none":
            raise cannot_change("backbone", "none")
        if old.preset == "best":  # or its backbone would come back, though the model was made without
            fixed["backbone"] = old.backbone
        settings = cls.for_task(task, {**fixed, **given})
        for name, value in settings.to_dict(task).items():
            if value != fixed.get(name, value):
                raise cannot_change(name, fixed[name])
        return settings

    @property
    def has_backbone(self) -> bool:
        return self.backbone != "none"

    @property
    def allows_probe(self) -> bool:
        """Whether the user gave nothing that a probe would overrule or ignore."""
        differs = any(name in self.given and getattr(self, name) != value for name, value in _PROBE.items())
        return not (differs or self.given.keys() & {"probe", "epochs"})

    def to_dict(self, task: str) -> dict[str, Any]:
        """The settings that bear on `task`, as `for_task` takes them back."""
        own = {
            name: getattr(self, name)
            for name, rules in _RULES.items()
            if task in rules.get("tasks", TASKS) and (self.has_backbone or not rules.get("of_backbone"))
        }
        options = {name: list(value) if isinstance(value, tuple) else value for name, value in self.options.items()}
        return {"encoder": self.encoder, **options, **own}

    def build_encoder(self) -> Encoder:
        build = ENCODERS[self.encoder].build
        return build(input_width=self.width, width=self.width, dropout=self.dropout, **self.options)

    def sketch_encoder(self) -> Encoder:
        """With no weights, to ask what it is like."""
        with torch.device("meta"):
            return self.build_encoder()

    def check_together(self, task: str) -> None:
        try:
            encoder = self.sketch_encoder()
        except ValueError as error:
            raise InputError(str(error)) from error
        if task == "tag" and not encoder.keeps_length:
            raise InputError(
                f"--encoder {self.encoder}: tagging needs an output for every token, and a stride, a local pool or "
                "valid padding leaves fewer. Leave those out; they are for classification."
            )
        if 2 * self.margin >= self.window:
            raise InputError(
                f"margin={self.margin}: two margins leave no middle in a window of {self.window} tokens. "
                "Lower margin, or raise window."
            )
        if self.has_backbone and self.vectors != "none":
            raise InputError("--vectors: a backbone brings vectors of its own. Leave one of the two out.")
        if self.probe and (odd := [name for name, value in _PROBE.items() if getattr(self, name) != value]):
            raise InputError(f"{odd[0]}: a probe has {odd[0]}={_PROBE[odd[0]]}. Leave one of the two settings out.")
        if self.has_backbone and self.window < _LEAST_PIECES:
            raise InputError(f"window={self.window}: a backbone needs room for {_LEAST_PIECES} pieces. Raise window.")
        if task == "lm" and not encoder.causal:
            causal = ", ".join(name for name, family in ENCODERS.items() if family.language is not None)
            raise InputError(
                f"--encoder {self.encoder}: a language model predicts each token from those before it, and this "
                "encoder is not causal: it reads both ways and so sees the answer, or it shortens the text. "
                f"Use one of {causal}, with its default `causal`, `padding`, `stride` and `pool`."
            )


_RULES = {setting.name: setting.metadata for setting in fields(Settings) if setting.name not in ("options", "given")}
_OPTION = {"shapes": True}


def _defaults(task: str, given: Mapping[str, Any], *, by_character: bool) -> dict[str, Any]:
    """Those that depend on the task, the preset, the encoder or the unit."""

    def chosen(name: str, default: Any) -> Any:
        return _checked(name, given.get(name, default), default, _RULES[name])

    values: dict[str, Any] = dict(_LM_DEFAULTS) if task == "lm" else {"encoder": Settings.encoder}
    if task == "tag":
        # Convolutions tag words as well and faster, but a name of many characters needs the longer reach. A setting
        # that only one of the two has decides.
        candidates = ("bilstm", "cnn") if by_character else ("cnn", "bilstm")
        values["encoder"] = max(candidates, key=lambda name: len(given.keys() & ENCODERS[name].options))
    if task == "classify":
        values["encoder"] = "bilstm" if "merge" in given or given.get("pooling") == "last" else "cnn"
    if (preset := PRESETS[chosen("preset", Settings.preset)].get(task)) is None:
        raise InputError("--preset best: it is for taggers and classifiers. For a language model, use accurate.")
    if task != "lm":
        values["backbone"] = chosen("backbone", preset.get("backbone", Settings.backbone))
    if values.get("backbone", "none") != "none":
        frozen = {} if task == "tag" else {"encoder": "bag", "width": 256}
        preset = preset | _WITH_A_BACKBONE | (frozen if chosen("freeze", False) else _FINE_TUNING)
        preset |= _PROBE if task == "classify" and chosen("probe", False) else {}
        preset |= {"backbone": values["backbone"]} | ({} if "int8" in given else {"int8_loss": MOST_INT8_LOSS})
    elif "backbone" in preset:
        preset = {}
    encoder = chosen("encoder", (values | preset)["encoder"])
    family = ENCODERS[encoder]
    if task == "lm":
        values |= _UNIT_DEFAULTS[chosen("unit", Settings.unit)] | family.training | (family.language or {})
    else:
        values |= family.training
    if task == "classify":
        values |= _CLASSIFY_DEFAULTS | ({"layers": 2} if encoder == "cnn" else {})
    # An option of the preset's encoder may mean something else to another.
    options = family.options if preset.get("encoder", encoder) == encoder else ()
    values |= {name: value for name, value in preset.items() if name in _RULES or name in options}
    return values | {"encoder": encoder}


def read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(DataFile(path, Reading()).whole())
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path}: not valid TOML: {error}. Write one setting a line, such as layers = 2 or encoder = "cnn".'
        ) from error


def _unknown(name: str, encoder: str) -> InputError:
    if owners := [owner for owner, family in ENCODERS.items() if name in family.options]:
        return InputError(
            f"{name}: the encoder '{encoder}' has no such setting. Leave it out, or use one of: {', '.join(owners)}."
        )
    return InputError(f"'{name}' is not a setting. {offer(name, [*_RULES, *ENCODERS[encoder].options])}")


def cannot_change(name: str, value: Any) -> InputError:
    return InputError(f"{name}: the --init model has {name}={value}, and keeps it. Leave this out, or train anew.")


def _checked(name: str, given: Any, default: Any, rules: Mapping[str, Any]) -> Any:
    """`given` as a value of the same type as `default`."""
    kind, text = type(default), _as_text(given)
    try:
        if kind is tuple:
            value: Any = tuple(map(int, text.strip("[]()").split(",")))
        else:
            value = _TRUTHS[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        value = None
    if value is None or value == "" or (kind is float and not math.isfinite(value)):
        raise InputError(f"{name}={text}: not valid. Give {_KINDS[kind]}, such as {_as_text(default)}.")
    if "choices" in rules and value not in rules["choices"]:
        raise InputError(f"{name}={text}: there is no such choice. {offer(text, rules['choices'])}")
    for rule, words, holds in (("least", "at least", ge), ("above", "above", gt), ("below", "below", lt)):
        if rule in rules and not holds(value, rules[rule]):
            raise InputError(f"{name}={text}: out of range. Give a number {words} {rules[rule]}.")
    return value


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return "none" if value is None else str(value).strip()
