"""FHIR's JSON, read and written so that a decimal keeps the digits that state its precision."""

import json
import re
from typing import Any

from seqloom.data.records.json_values import line_value
from seqloom.errors import InputError

_MARKED = re.compile(r'"\\u0000([-+.\deE]+)\\u0000"')


class Decimal:
    def __init__(self, written: str) -> None:
        self.written = written

    def __str__(self) -> str:
        return self.written


def load(text: str, place: str) -> Any:
    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise InputError(f"{place}: a key stands twice in one object, which FHIR forbids. Keep one.")
        return found

    return line_value(text, place, parse_float=Decimal, object_pairs_hook=members)


def dump(tree: Any, like: str) -> str:
    """With the indentation, line ends and escapes of the text that it was read from."""
    body = like.strip(" \t\r\n\ufeff")
    indent = re.match(r"[{\[]\s*\n([ \t]*)", body)
    gap = " " * bool(re.match(r'[^"]*"[^"]*"\s*: ', body))
    text = json.dumps(
        tree,
        ensure_ascii=like.isascii(),
        indent=indent[1] if indent else None,
        separators=("," if indent else f",{gap}", f":{gap}"),
        default=lambda number: f"\0{number}\0",
    )
    before, _, after = like.partition(body)
    text = _MARKED.sub(r"\1", text).encode(errors="backslashreplace").decode()
    return before + (text.replace("\n", "\r\n") if "\r\n" in body else text) + after


def prune(node: Any) -> Any:
    """FHIR allows no empty object or list. A null stays where it keeps a list in step with its extensions."""
    if isinstance(node, dict):
        return {key: own for key, value in node.items() if (own := prune(value)) not in ({}, [])}
    if isinstance(node, list):
        return [own for value in node if (own := prune(value)) != {}]
    return node
