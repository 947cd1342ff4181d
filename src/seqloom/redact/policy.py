"""What to look for beyond the built-in finders, and what to do with each kind."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from seqloom.data.records.fields import fold, plain_path
from seqloom.data.sources import FilePath
from seqloom.errors import InputError, offer
from seqloom.io.files import DataFile
from seqloom.io.reading import Reading
from seqloom.redact.columns import Rule, Treatment, read_rule, treatment_of
from seqloom.redact.kinds import KINDS, OPERATORS, check_choice

NAMED = ("safe-harbor", "research")

_FOLDER = Path(__file__).with_name("policies")
_SHAPES: dict[str, tuple[Any, str]] = {
    "extends": (str, '"safe-harbor"'),
    "default": (str, '"placeholder"'),
    "threshold": (float, "0.3"),
    "day_first": (bool, "true"),
    "allow": (list, '["Foley"]'),
    "kinds": (dict, '{ PERSON = "mask" }'),
    "labels": (dict, '{ PATIENT = "PERSON" }'),
    "deny": (dict, '{ FACILITY = ["Ward Nine"] }'),
    "patterns": (dict, r"{ RECORD = ['H-\d{5}'] }"),
    "columns": (dict, '{ note = "text", name = "PERSON", ward = "keep" }'),
}


@dataclass(frozen=True, kw_only=True)
class Policy:
    default: str = "placeholder"
    threshold: float = 0.5
    day_first: bool = False
    allow: list[str] = field(default_factory=list, repr=False)
    kinds: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    deny: dict[str, list[str]] = field(default_factory=dict, repr=False)
    patterns: dict[str, list[Any]] = field(default_factory=dict, repr=False)
    columns: dict[str, Rule] = field(default_factory=dict)
    """By their folded names."""

    def operator(self, kind: str) -> str:
        chosen = self.kinds.get(kind, self.default)
        return "shift" if (kind, chosen) == ("DATE", "surrogate") else chosen

    def keeps(self, kind: str) -> bool:
        return self.operator(kind) == "keep"

    @property
    def shifts_dates(self) -> bool:
        return self.operator("DATE") == "shift"

    @property
    def shifts_any(self) -> bool:
        """In texts, or in a column."""
        return "shift" in self.operators

    @property
    def needs_key(self) -> bool:
        return bool(self.operators & {"pseudonym", "surrogate", "shift"})

    @property
    def operators(self) -> set[str]:
        """All that it uses."""
        return {*map(self.operator, KINDS), *(rule.operator for rule in self.columns.values())}

    def to_dict(self) -> dict[str, Any]:
        patterns = {kind: [each.pattern for each in own] for kind, own in self.patterns.items()}
        return vars(self) | {
            "patterns": patterns,
            "columns": {name: rule._asdict() for name, rule in self.columns.items()},
        }

    def treatments(self, text_columns: Iterable[str] = ()) -> dict[str, Treatment]:
        """None without a table of columns. Those that are named as texts need no rule."""
        shifts, rules = self.shifts_any, self.columns
        own = {
            name: treatment_of(rule._replace(patient=rule.patient and shifts), self.operator)
            for name, rule in rules.items()
        }
        return own and own | {
            name: Treatment("text") for each in text_columns for name in (fold(each), plain_path(each))
        }

    def kind_of(self, label: str) -> str | None:
        return self.labels.get(label) or (label.upper() if label.upper() in KINDS else None)


def read_policy(source: FilePath) -> Policy:
    """A named policy, or a TOML file. A file says only how it differs from the named one that it `extends`."""
    path = _FOLDER / f"{source}.toml" if source in NAMED else Path(source)
    if not path.exists():
        raise InputError(f"--policy: '{source}' is neither a file nor a named policy. {offer(str(source), NAMED)}")
    try:
        given = tomllib.loads(DataFile(path, Reading()).whole())
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}. docs/redaction.md has an example.") from None
    _check(given, str(path))
    extends = given.pop("extends", "safe-harbor")
    base = Policy() if source == "safe-harbor" else read_policy(extends)
    given["patterns"] = {
        kind: [_compiled(pattern, f"{path}: patterns.{kind}, number {at}") for at, pattern in enumerate(own, 1)]
        for kind, own in given.get("patterns", {}).items()
    }
    given["columns"] = {
        fold(name): read_rule(rule, f"{path}: columns.{name}") for name, rule in given.get("columns", {}).items()
    }
    merged = {name: getattr(base, name) | value for name, value in given.items() if isinstance(value, dict)}
    return replace(base, **given | merged)


def check_kind(kind: object, place: str) -> None:
    check_choice(kind, KINDS, place, "a kind")


def check_threshold(threshold: float, place: str) -> None:
    if not 0 < threshold < 1:
        raise InputError(f"{place}: {threshold} is not a threshold. Give a number between 0 and 1; lower removes more.")


def _check(given: Mapping[str, Any], name: str) -> None:
    for key, value in given.items():
        check_choice(key, _SHAPES, name, "a key of a policy")
        shape, example = _SHAPES[key]
        lists = value.values() if key in ("deny", "patterns") and type(value) is dict else [value] * (key == "allow")
        if type(value) is not shape or not all(type(own) is list and {*map(type, own)} <= {str} for own in lists):
            raise InputError(f"{name}: {key} has the wrong form. Write it like this: {key} = {example}")
    check_choice(given.get("extends", NAMED[0]), NAMED, f"{name}: extends", "a named policy")
    check_choice(given.get("default", "keep"), OPERATORS[:-1], f"{name}: default", "an operator for every kind")
    check_threshold(given.get("threshold", 0.5), f"{name}: threshold")
    for table in ("kinds", "deny", "patterns"):
        for kind in given.get(table, ()):
            check_kind(kind, f"{name}: {table}")
    for label, kind in given.get("labels", {}).items():
        check_kind(kind, f"{name}: labels.{label}")
    for kind, operator in given.get("kinds", {}).items():
        choices = OPERATORS if kind == "DATE" else OPERATORS[:-1]
        check_choice(operator, choices, f"{name}: kinds.{kind}", "an operator for it")


def _compiled(pattern: str, place: str) -> Any:
    """By RE2, which never backtracks."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").partition(":")[0]
        raise InputError(
            f"{place}: not a valid RE2 pattern ({cause}). RE2 has no look-around or back-references: "
            "match the context, and put (?P<value>...) around what is to go."
        ) from None
    if compiled.search(""):
        raise InputError(f"{place}: this pattern matches an empty text. Make it need a character.")
    return compiled
