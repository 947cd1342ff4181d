"""The name and data type of each field and component of HL7 v2, from hl7apy's tables."""

from functools import cache
from typing import Any, NamedTuple

from hl7apy import v2_5_1, v2_8_2

_WITHDRAWN = ("WD", None)
# Name, address, telephone, identifier and data types.
_TYPE_TABLES = (190, 191, 200, 201, 202, 203, 291, 299, 301)


class Spec(NamedTuple):
    type: str
    name: str


TYPE_CODES = frozenset(code.upper() for number in _TYPE_TABLES for code in v2_8_2.TABLES[f"HL7{number:04}"][1])


@cache
def field_spec(segment: str, number: int) -> Spec | None:
    """A later version only adds fields, and withdraws some that older senders still fill."""
    return _first_in_use(*(version.FIELDS.get(f"{segment}_{number}") for version in (v2_8_2, v2_5_1)))


@cache
def parts_of(type: str) -> tuple[Spec, ...]:
    new, old = ([part[1] for part in version.DATATYPES_STRUCTS.get(type, ())] for version in (v2_8_2, v2_5_1))
    both = ([own[at] for own in (new, old) if at < len(own)] for at in range(max(len(new), len(old))))
    return tuple(_first_in_use(*each) or Spec("ST", "") for each in both)


def _first_in_use(*definitions: Any) -> Spec | None:
    return next((Spec(each[2], each[3] or "") for each in definitions if each and each[2] not in _WITHDRAWN), None)
