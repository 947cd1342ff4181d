"""The README's chart of accuracy against speed."""

import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

_OURS, _THEIRS = "#0b6bcb", "#5f6b76"
_ONLY_IN_TABLES = re.compile("bfloat16|accurate")
"""These would only crowd their neighbours."""


def _points(page: str) -> dict[str, tuple[float, float]]:
    """Each tool's speed against spaCy's in its own run, and its F1."""
    points = {}
    for table in re.findall(r"(?s)<!-- (?:tradeoff|backbones|base) -->(.*?)<!-- /", page):
        rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines() if line[:2] == "| "]
        for row in (dict(zip(rows[0], each, strict=True)) for each in rows[1:]):
            if row["F1"] and not _ONLY_IN_TABLES.search(row["Tool"]):
                points[row["Tool"]] = float(row["Against spaCy"].split()[0]), float(row["F1"].split()[0])
    return points


def draw(page: Path) -> None:
    """From the page's tables, so that either can be measured alone."""
    points, path = _points(page.read_text(encoding="utf-8")), page.with_name("tradeoff.svg")
    figure = Figure(figsize=(8, 5.4), layout="constrained")
    axes, last = figure.subplots(), (0.0, 0.0)
    for name, (speed, f1) in sorted(points.items(), key=lambda each: each[1][1]):
        colour = _OURS if name.startswith("seqloom") else _THEIRS
        axes.plot(speed, f1, "o", color=colour, markersize=7)
        is_crowded = f1 - last[1] < 0.4 and 0.2 < last[0] / speed < 5
        place = {"xytext": (0, 9), "ha": "center"} if is_crowded else {"xytext": (7, -1), "va": "center"}
        label, last = name.replace("`", "").removeprefix("seqloom "), (speed, f1)
        axes.annotate(label, (speed, f1), textcoords="offset points", color=colour, fontsize=9, **place)
    speeds = [speed for speed, _ in points.values()]
    axes.set(xscale="log", xlim=(min(speeds) / 2, max(speeds) * 6), ylabel="Test F1")
    axes.set_xlabel("Times the speed of spaCy's small NER, from raw text, on one thread")
    axes.set_title("Entities in CoNLL-2003: seqloom in blue", loc="left")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(color="#e8ebee")
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "seqloom"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
