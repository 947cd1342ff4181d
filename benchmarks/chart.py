"""The README's chart of accuracy against speed."""

from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

_OURS, _THEIRS = "#0b6bcb", "#5f6b76"


class Point(NamedTuple):
    name: str
    words_a_second: float
    f1: float


def draw(points: list[Point], spacy_speed: float, path: Path) -> None:
    figure = Figure(figsize=(8, 4.4), layout="constrained")
    axes = figure.subplots()
    for name, speed, f1 in points:
        if "bfloat16" in name or "int8" in name:  # the table has these; here they would only crowd their twins
            continue
        ours = name.startswith("seqloom")
        colour, leftward = _OURS if ours else _THEIRS, ours and "accurate" in name
        axes.plot(speed, f1, "o", color=colour, markersize=8)
        label = name.replace("`", "").removeprefix("seqloom " if "fast" not in name else "")
        place = {"xytext": (-8 if leftward else 8, 0), "ha": "right" if leftward else "left", "va": "center"}
        axes.annotate(label, (speed, f1), textcoords="offset points", color=colour, **place)
    axes.axvline(spacy_speed, color=_THEIRS, linestyle=":", linewidth=1)
    note = {"transform": axes.get_xaxis_transform(), "color": _THEIRS, "ha": "right", "fontsize": 9}
    axes.text(spacy_speed, 0.45, "the speed of spaCy's small NER  ", **note)
    speeds = [point.words_a_second for point in points]
    axes.set(xscale="log", xlim=(min(speeds) / 2, max(speeds) * 8), ylabel="Test F1")
    axes.set_xlabel("Words a second, from raw text, on one thread")
    axes.set_title("Entities in CoNLL-2003: seqloom in blue", loc="left")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(color="#e8ebee")
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "seqloom"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
