"""What a report is made of. All strings are plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass
class Text:
    text: str
    aside: bool = False
    is_heading: bool = False


@dataclass
class Line:
    """Unlike a `Text`, it is never folded, and has no space around it."""

    text: str = ""
    lead: str = ""
    """Words that stand out before it."""


@dataclass
class Code:
    text: str


@dataclass
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    """The columns that hold words. The others hold numbers."""
    chosen: int | None = None
    """A row to stand out."""


@dataclass
class Chart:
    """Plotly's description of one. `charts.py` makes them."""

    title: str
    data: list[dict[str, Any]]
    layout: dict[str, Any]
    height: int = 340
    least_width: int = 0
    """On a narrower screen it scrolls."""


@dataclass
class Shaded:
    """Tokens, each as deep in colour as its value is large, and orange where that is negative."""

    title: str
    tokens: Sequence[str]
    values: Sequence[float]
    scale: float
    """The value that has the full colour."""


@dataclass
class Marked:
    """A text in pieces, each with a label or an empty one."""

    pieces: Sequence[tuple[str, str]]


@dataclass
class Grid:
    """Small charts side by side, where there is room."""

    blocks: Sequence["Block"]


@dataclass
class Fold:
    """Detail that opens on a click."""

    title: str
    blocks: Sequence["Block"]


Block = Text | Line | Code | Table | Chart | Shaded | Marked | Grid | Fold


@dataclass
class Section:
    title: str
    blocks: Sequence[Block]


def marked(text: str, spans: Sequence[tuple[int, int, str]]) -> Marked:
    """`spans` are in order and do not overlap."""
    pieces, at = [], 0
    for start, end, label in spans:
        pieces += [(text[at:start], ""), (text[start:end], label)]
        at = end
    return Marked([*pieces, (text[at:], "")])
