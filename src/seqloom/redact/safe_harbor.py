"""The 18 kinds of identifier in 45 CFR 164.514(b)(2)(i), and what a policy does about each."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from seqloom.redact.policy import Policy

_ITEMS = {
    "Names": ("PERSON",),
    "Places smaller than a state": ("ADDRESS", "GPE", "FACILITY"),
    "Dates other than years, and ages over 89": ("DATE", "OLD_AGE"),
    "Telephone numbers": ("PHONE",),
    "Fax numbers": ("PHONE",),
    "E-mail addresses": ("EMAIL",),
    "Social security numbers": ("NATIONAL_ID",),
    "Medical record numbers": ("RECORD",),
    "Health plan numbers": ("HEALTH_PLAN",),
    "Account numbers": ("ACCOUNT",),
    "Certificate and licence numbers": ("LICENCE",),
    "Vehicle identifiers": ("VEHICLE",),
    "Device identifiers": ("DEVICE",),
    "Web addresses": ("URL",),
    "IP addresses": ("IP",),
    "Biometric identifiers": (),
    "Photographs of faces": (),
    "Any other unique number, characteristic or code": ("ID", "ORG", "OTHER"),
}
_DONE = {
    "keep": "kept",
    "placeholder": "replaced",
    "mask": "masked",
    "pseudonym": "replaced by a keyed pseudonym",
    "surrogate": "replaced by a made-up value",
    "shift": "shifted",
    "year": "cut to the year",
    "cap": "capped at 90",
    "zip3": "cut to three digits",
    "drop": "dropped",
}
_NOT_SOUGHT = "Not looked for. No image, recording or other binary attachment is copied, but for a column that is kept."


class Item(NamedTuple):
    letter: str
    name: str
    treatment: str
    replaced: str
    falls_short: bool
    """Whether the policy leaves what the rule wants gone."""


def items(policy: Policy, counts: Mapping[str, int]) -> Iterator[Item]:
    for letter, (name, kinds) in zip("ABCDEFGHIJKLMNOPQR", _ITEMS.items(), strict=True):
        done = [(kind, policy.operator(kind)) for kind in kinds]
        done += [
            (f"The column '{column}'", rule.operator)
            for column, rule in policy.columns.items()
            if rule.kind in kinds and rule.operator
        ]
        treatment = " ".join(f"{what}: {_DONE[operator]}." for what, operator in done) or _NOT_SOUGHT
        count = "as D" if name == "Fax numbers" else f"{sum(counts.get(kind, 0) for kind in kinds):,}" * bool(kinds)
        falls_short = any(operator in ("keep", "shift") for what, operator in done if what not in ("ORG", "FACILITY"))
        yield Item(letter, name, treatment, count, falls_short)
