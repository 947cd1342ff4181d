"""A policy's rule for one column of a table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from seqloom.data.records.draft import Form
from seqloom.errors import InputError
from seqloom.redact.kinds import KINDS, NUMBERS, OPERATORS, check_choice

_PLAIN = ("keep", "drop", "text")
_OWN_OPERATORS = {
    "DATE": ("shift", "year"),
    "AGE": ("cap",),
    "OLD_AGE": ("cap",),
    "ADDRESS": ("zip3",),
    "GPE": ("zip3",),
}
_EXAMPLE = '{ kind = "RECORD", operator = "pseudonym", patient = true }'


class Rule(NamedTuple):
    kind: str = ""
    operator: str = ""
    """With no kind, "keep", "drop" or "text". With a kind and no operator, the policy's for that kind holds."""
    patient: bool = False
    """Whether the column says whose row it is."""


class Treatment(NamedTuple):
    """A rule, with what it leaves to the policy filled in."""

    action: str
    """As a file's reader takes it."""
    form: Form = Form.TEXT
    kind: str = ""
    operator: str = ""
    patient: bool = False


def treatment_of(rule: Rule, operator_for: Callable[[str], str]) -> Treatment:
    kind, operator = rule.kind, rule.operator or operator_for(rule.kind)
    if not kind or operator == "drop":
        return Treatment(operator, Form.WHOLE if kind else Form.TEXT, kind, operator * bool(kind), rule.patient)
    form, keeps_years = Form.WHOLE, operator_for("YEAR") == "keep"
    if not rule.operator:
        # In a column, [DATE_1] or [RECORD_1] in every row would say nothing, or make all patients one.
        if kind in ("DATE", "YEAR") and keeps_years and operator != "shift" and operator_for("DATE") != "keep":
            kind, operator = "DATE", "year"
        elif kind in ("AGE", "OLD_AGE") and operator_for("AGE") == "keep" != operator_for("OLD_AGE"):
            operator = "cap"
        elif kind in NUMBERS and kind != "PHONE" and operator in ("placeholder", "surrogate"):
            form = Form.ID
    if operator in ("shift", "year"):
        form = Form.TIME
    elif operator == "cap":
        form, kind = Form.AGE, "OLD_AGE"
    action = (
        "year" if operator == "year" else "typed" if operator in ("shift", "cap") or rule.operator == "keep" else "text"
    )
    # What a column calls a state may be a town, which the policy does not keep.
    return Treatment(action, form, kind, rule.operator if kind in ("STATE", "COUNTRY") else operator, rule.patient)


def read_rule(given: Any, place: str) -> Rule:
    if isinstance(given, str):
        check_choice(given, (*_PLAIN, *KINDS), place, "a rule or a kind")
        return Rule(operator=given) if given in _PLAIN else Rule(given)
    if not isinstance(given, dict) or "kind" not in given or not isinstance(given.get("patient", False), bool):
        raise InputError(
            f'{place}: write "keep", "drop", "text", a kind, or a table such as {_EXAMPLE}. Put a name that holds a '
            "dot in quotes."
        )
    for key in given:
        check_choice(key, Rule._fields, place, "a key of a column's rule")
    check_choice(given["kind"], KINDS, place, "a kind")
    operators = (*OPERATORS[:-1], "drop", *_OWN_OPERATORS.get(given["kind"], ()))
    check_choice(given.get("operator", "keep"), operators, place, f"an operator for {given['kind']}")
    rule = Rule(**given)
    return rule._replace(operator="shift") if (rule.kind, rule.operator) == ("DATE", "surrogate") else rule
