"""Every training setting, with its default. The same defaults serve every corpus of a task."""

import math
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from operator import ge, gt, lt
from typing import Any

from seqloom.errors import InputError, offer
from seqloom.nn import ENCODERS, POOLINGS

TASKS = ("tag", "classify")

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def _setting(default: Any, **rules: Any) -> Any:
    """Rules: `choices`, `least`, `above`, `below`, and the `task` that the setting belongs to."""
    return field(default=default, metadata=rules)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """docs/training.md says what each does."""

    encoder: str = _setting("bilstm", choices=ENCODERS)
    layers: int = _setting(1, least=1, below=65)
    width: int = _setting(128, least=1, below=4097)
    head: str = _setting("crf", choices=("crf", "softmax"), task="tag")
    pooling: str = _setting("max", choices=POOLINGS, task="classify")
    ngrams: bool = _setting(True, task="classify")
    vectors: str = _setting("auto")
    vector_width: int = _setting(256, least=1)

    window: int = _setting(256, least=4)
    margin: int = _setting(32, least=0)
    truncate: int = _setting(0, least=0)

    epochs: int = _setting(30, least=1)
    patience: int = _setting(5, least=1)
    dev_share: float = _setting(0.1, above=0, below=1)
    batch_tokens: int = _setting(600, least=1)
    learning_rate: float = _setting(0.003, above=0)
    clip: float = _setting(1.0, above=0)
    dropout: float = _setting(0.2, least=0, below=1)
    feature_dropout: float = _setting(0.1, least=0, below=1)
    word_dropout: float = _setting(0.4, least=0, below=1)
    adversarial: float = _setting(0.04, least=0, below=1)
    class_weights: str = _setting("none", choices=("none", "balanced"), task="classify")
    seed: int = _setting(0, least=0, below=2**63)

    @classmethod
    def for_task(cls, task: str, given: Mapping[str, Any]) -> "Settings":
        """Check what the user gave. Values may be text, as `--set` passes them."""
        if task not in TASKS:
            raise InputError(f"'{task}' is not a task. {offer(task, TASKS)}")
        known = {setting.name: setting for setting in fields(cls)}
        values = {}
        for name, value in given.items():
            if name not in known:
                raise InputError(f"'{name}' is not a setting. {offer(name, known)}")
            if (owner := known[name].metadata.get("task", task)) != task:
                raise InputError(f"{name}: this setting is for '{owner}', not '{task}'. Leave it out.")
            values[name] = _checked(known[name], value)
        # A small window needs no word about its margin.
        values.setdefault("margin", min(cls.margin, values.get("window", cls.window) // 4))
        settings = cls(**values)
        if 2 * settings.margin >= settings.window:
            raise InputError(
                f"margin={settings.margin}: two margins leave no middle in a window of {settings.window} tokens. "
                "Lower margin, or raise window."
            )
        return settings

    def to_dict(self, task: str) -> dict[str, Any]:
        """The settings that bear on `task`, as `for_task` takes them back."""
        own = (setting.name for setting in fields(self) if setting.metadata.get("task", task) == task)
        return {name: getattr(self, name) for name in own}


def _checked(setting: Field[Any], given: Any) -> Any:
    kind: Any = setting.type
    rules = setting.metadata
    text = "none" if given is None else str(given).strip()
    try:
        value = _TRUTHS[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        value = None
    if value is None or value == "" or (kind is float and not math.isfinite(value)):
        raise InputError(f"{setting.name}={text}: not valid. Give {_KINDS[kind]}, such as {setting.default}.")
    if "choices" in rules and value not in rules["choices"]:
        raise InputError(f"{setting.name}={text}: there is no such choice. {offer(text, rules['choices'])}")
    for rule, words, holds in (("least", "at least", ge), ("above", "above", gt), ("below", "below", lt)):
        if rule in rules and not holds(value, rules[rule]):
            raise InputError(f"{setting.name}={text}: out of range. Give a number {words} {rules[rule]}.")
    return value
