"""Charts, as Plotly describes them. Plotly reads tags in a label, so every label here is escaped."""

import html
import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from seqloom.render.blocks import Chart

Numbers = Iterable[Any]

BLUE, ORANGE, GREY = "#2463a8", "#d9730d", "#98a1ab"
_COLOURS = [BLUE, ORANGE, "#2b9a66", "#c2405a", "#7d5bbe", "#1a9fb5", "#8a6a3b", "#d06bb3", "#6b7480", "#a3a516"]
_DASHES = ["solid", "dot", "dash"]
_NAMED: dict[str, Any] = {"type": "category", "dtick": 1, "autotickangles": [0, -45, -90]}
_ROW, _LETTER = 22, 7  # pixels
_LONGEST_LABEL = 48
_WIDTH, _HEIGHT, _MARGIN = 550, 300, 40  # about a small screen's plot


class Point(NamedTuple):
    name: str
    x: float
    y: float
    low: float
    high: float
    group: str


def _plain(label: object) -> str:
    return html.escape(str(label), quote=False).replace("%{", "%\u200b{")


def _categories(labels: Iterable[object]) -> list[str]:
    """Plotly would merge equal ones, such as a word that comes twice."""
    seen, distinct = Counter[str](), []
    for whole in map(str, labels):
        half = _LONGEST_LABEL // 2
        label = _plain(whole if len(whole) <= _LONGEST_LABEL else f"{whole[: half - 1]}…{whole[-half:]}")
        distinct.append(label + "\u200b" * seen[label])
        seen[label] += 1
    return distinct


def _numbers(values: Numbers) -> list[float | None]:
    return [float(f"{value:.4g}") if value is not None and math.isfinite(value) else None for value in values]


def _axis(title: str, **more: Any) -> dict[str, Any]:
    style = {"automargin": True, "gridcolor": "#e8ebef", "zeroline": False, "fixedrange": True}
    return {"title": {"text": _plain(title), "standoff": 8}} | style | more


def _log_axis(values: list[float | None]) -> dict[str, Any]:
    """Over a wide range, only whole powers of ten are marked."""
    shown = [value for value in values if value] or [1]
    decades = math.log10(max(shown) / min(shown))
    ticks = {"dtick": math.ceil(decades / 7), "exponentformat": "power"} if decades > 2 else {}
    return {"type": "log", "minorloglabels": "complete"} | ticks


def lines(
    title: str,
    series: Mapping[str, tuple[Sequence[Any], Numbers]],
    *,
    x: str,
    y: str,
    log_x: bool = False,
    log_y: bool = False,
    y_range: tuple[float, float] | None = None,
    strong: str | None = None,
) -> Chart:
    """Each series is its places, which may be names, and its values."""
    named = any(isinstance(place, str) for places, _ in series.values() for place in places)
    data: list[dict[str, Any]] = [
        {
            "name": _plain(name),
            "x": _categories(places) if named else _numbers(places),
            "y": _numbers(values),
            "mode": "lines+markers" if len(places) <= 24 else "lines",
            "marker": {"size": 5},
            "line": {
                "color": _COLOURS[at % len(_COLOURS)],
                "dash": _DASHES[at // len(_COLOURS) % len(_DASHES)],
                "width": 2 if strong is None else 4 if name == strong else 1.3,
            },
        }
        for at, (name, (places, values)) in enumerate(series.items())
    ]
    every_place = {place for places, _ in series.values() for place in places}
    across = _NAMED if named else {"type": "log", "tickvals": sorted(every_place)} if log_x else {}
    down = _log_axis([value for each in data for value in each["y"]]) if log_y else {}
    layout = {"xaxis": _axis(x, **across), "yaxis": _axis(y, **down, range=y_range), "showlegend": len(data) > 1}
    return Chart(title, data, layout, 320 + 10 * len(data), least_width=named * (70 + 15 * len(data[0]["x"])))


def _wrapped(name: str) -> list[str]:
    return textwrap.wrap(name, 14, break_long_words=False, break_on_hyphens=False) or [name]


def _sides(items: Sequence[Point]) -> dict[Point, str]:
    """For each name, the side of its point where it covers least."""

    def pixels(values: list[float], size: int) -> list[float]:
        return [size * (value - min(values)) / (max(values) - min(values) or 1) for value in values]

    xs = pixels([math.log(max(each.x, 1e-9)) for each in items], _WIDTH)
    ys = pixels([value for each in items for value in (each.y, each.low, each.high)], _HEIGHT)[::3]
    boxes, sides = [(x, y, 6.0, 6.0) for x, y in zip(xs, ys, strict=True)], {}  # a middle, and half of each side
    # Beyond either margin a name would be cut short, so a large box stands there.
    boxes += [(x, _HEIGHT / 2, 500, 500) for x in (-_MARGIN - 500, _WIDTH + _MARGIN + 500)]

    def covered(box: tuple[float, ...]) -> float:
        return sum(
            max(box[2] + width - abs(box[0] - x), 0) * max(box[3] + height - abs(box[1] - y), 0)
            for x, y, width, height in boxes
        )

    for each, x, y in zip(items, xs, ys, strict=True):
        rows = _wrapped(each.name)
        half, tall = _LETTER / 2 * max(map(len, rows)), 7.0 * len(rows)
        nearest = min((other for other in xs if other != x), key=lambda other: abs(other - x), default=x)
        crowded = 0 < nearest - x < 2 * half
        choices = {
            f"{level} {side}": (x + across * (half + 7), y + (tall + 7) * up, half, tall)
            for side, across in [("left", -1)] * crowded + [("right", 1), ("left", -1), ("center", 0)]
            for level, up in (("middle", 0), ("top", 1), ("bottom", -1))
        }
        sides[each] = min(choices, key=lambda side: covered(choices[side]))
        boxes.append(choices[sides[each]])
    return sides


def points(title: str, items: Sequence[Point], colours: Mapping[str, str], *, x: str, y: str) -> Chart:
    """With an interval each, over a logarithmic axis. `colours` are by group."""
    data, sides = [], _sides(items)
    for group, colour in colours.items():
        if own := [each for each in items if each.group == group]:
            reach = {"array": _numbers(p.high - p.y for p in own), "arrayminus": _numbers(p.y - p.low for p in own)}
            data.append(
                {
                    "name": _plain(group),
                    "x": _numbers(each.x for each in own),
                    "y": _numbers(each.y for each in own),
                    "text": ["<br>".join(map(_plain, _wrapped(each.name))) for each in own],
                    "mode": "markers+text",
                    "textposition": [sides[each] for each in own],
                    "textfont": {"color": "#1c2128"},
                    "cliponaxis": False,
                    "marker": {"size": 11, "color": colour},
                    "error_y": reach | {"color": colour, "thickness": 1, "width": 3},
                }
            )
    layout = {"xaxis": _axis(x, type="log", minorloglabels="complete", nticks=6), "yaxis": _axis(y), "showlegend": True}
    return Chart(title, data, layout, height=440)


def bars(title: str, labels: Sequence[str], values: Numbers, *, x: str, form: str, strong: str | None = None) -> Chart:
    """Lying down, so that long labels fit on a phone. `form` is a format such as .1%."""
    values = list(values)
    bar: dict[str, Any] = {"type": "bar", "orientation": "h", "x": _numbers(values), "y": _categories(labels)}
    bar |= {"text": [format(each, form) for each in values], "textposition": "auto", "hoverinfo": "skip"}
    bar["marker"] = {"color": [ORANGE if label == strong else BLUE for label in labels]}
    layout = {"xaxis": _axis(x, rangemode="tozero"), "yaxis": _axis("", type="category", autorange="reversed")}
    return Chart(title, [bar], layout | {"showlegend": False}, height=70 + (_ROW + 4) * len(labels))


def heatmap(
    title: str,
    values: Iterable[Numbers],
    *,
    rows: Sequence[str] | None,
    columns: Sequence[str],
    x: str = "",
    y: str = "",
    signed: bool = False,
    extent: tuple[float, float] | None = None,
    form: str | None = None,
) -> Chart:
    """Rows with no names are thin. With a `form`, each cell shows its number."""
    grid = [_numbers(row) for row in values]
    cells: dict[str, Any] = {"type": "heatmap", "z": grid, "x": _categories(columns), "showscale": form is None}
    cells |= {"colorbar": {"thickness": 8, "outlinewidth": 0}, "hovertemplate": "%{y} · %{x}: %{z}<extra></extra>"}
    cells |= {"colorscale": [[0, "#f7f9fc"], [1, BLUE]]}
    cells |= {"colorscale": [[0, ORANGE], [0.5, "#fff"], [1, BLUE]], "zmid": 0} if signed else {}
    cells |= {"zmin": extent[0], "zmax": extent[1]} if extent else {}
    cells |= {"texttemplate": f"%{{z:{form}}}", "textfont": {"size": 11}, "xgap": 1, "ygap": 1} if form else {}
    down: dict[str, Any] = {"showticklabels": False, "ticks": ""}
    if rows is not None:
        cells["y"], down = _categories(rows), {"type": "category", "dtick": 1}
    layout = {
        "xaxis": _axis(x, **_NAMED, showgrid=False),
        "yaxis": _axis(y, autorange="reversed", showgrid=False, **down),
    }
    # Labels take their room from the cells, which on a narrow screen would then run together.
    beside, below = (_LETTER * min(max(map(len, own), default=0), _LONGEST_LABEL) for own in (rows or (), columns))
    height = 80 + below + len(grid) * (5 if rows is None else _ROW if len(grid) < 40 else 14)
    return Chart(title, [cells], layout, height, least_width=90 + beside + (34 if form else 15) * len(columns))
