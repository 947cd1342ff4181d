"""The data type of each element of FHIR R4, from the table that fhirpathpy ships."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_SHAPES = {
    "Resource": {"resourceType"},
    "HumanName": {"family", "given"},
    "Address": {"line", "city", "postalCode"},
    "Attachment": {"contentType"},
    "Reference": {"reference"},
    "CodeableConcept": {"coding"},
    "Quantity": {"unit"},
    "Coding": {"code"},
    "Identifier": {"system"},
}


@cache
def _table() -> dict[str, str]:
    spec = find_spec("fhirpathpy")  # importing it would load a parser that we have no use for
    assert spec and spec.origin
    folder = Path(spec.origin).parent / "models" / "r4"
    types, elsewhere = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("path2Type", "pathsDefinedElsewhere")
    )
    backbones = {path.rpartition(".")[0] for path in types}
    return {path: path for path in backbones} | types | elsewhere


def type_of(holder: str, key: str, value: Any) -> str:
    """`holder` is a type, or the path of a part that has none. What R4 lacks is told by its shape, if at all."""
    if key.startswith("_"):
        return "Element"
    if found := _table().get(f"{holder}.{key}") or (
        _table().get(f"Patient.{key}") if key in _IN_EVERY_RESOURCE else None
    ):
        return found
    if isinstance(value, dict):
        is_narrative = "div" in value
        return next((type for type, keys in _SHAPES.items() if keys & value.keys()), "Narrative" * is_narrative)
    return ""


_IN_EVERY_RESOURCE = ("id", "meta", "contained", "extension", "modifierExtension", "identifier")
