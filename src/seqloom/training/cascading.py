"""Joining two models into a cascade, whose bar is chosen on dev."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seqloom.data.example import Example
from seqloom.data.sources import Source
from seqloom.errors import InputError
from seqloom.evaluation.diagnosis import assess
from seqloom.io.reading import Reading
from seqloom.runtime.backbone import BackboneInputs
from seqloom.runtime.chunks import READ_AHEAD, chunked
from seqloom.runtime.engines.cascade import Cascade
from seqloom.runtime.engines.labeller import Labeller
from seqloom.runtime.folder import MANIFEST, PARTS, Folder, manifest_file, write_files
from seqloom.runtime.loading import open_engine
from seqloom.training.progress import Reporter
from seqloom.training.tasks.calibrating import calibration_of

_SHARES = (0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)
_WEIGHTS = (0.6, 0.5, 0.75, 1.0)
"""Of equals, the first is taken."""
_NEVER, _ALWAYS = 1e9, -1.0


def write_cascade(
    small: Folder,
    large: Folder,
    folder: Path,
    dev: Source,
    reading: Reading,
    *,
    min_speed: float | None,
    reporter: Reporter,
) -> None:
    _check_pair(small, large)
    reader = open_engine(small, threads=1)
    assert isinstance(reader, Labeller)
    corpus = reader.labelled(dev, reading)
    reporter.findings(corpus.findings)
    examples, metric = corpus.examples, large.manifest.training["metric"]
    files = {
        f"{part}/{name}": content
        for part, each in zip(PARTS, (small, large), strict=True)
        for name, content in each.read_files().items()
    }
    manifest = replace(
        large.manifest,
        labels=small.manifest.labels,
        graphs={},
        backbone={},
        cascade={"bar": _ALWAYS, "weight": 1.0},
        calibration=(1.0, 0.0),
        consistency=0.0,
        parameters=small.manifest.parameters + large.manifest.parameters,
    )

    def saved() -> Cascade[Any]:
        write_files(folder, {MANIFEST: manifest_file(manifest, files)})
        model = open_engine(folder, threads=1)
        assert isinstance(model, Cascade)
        return model

    write_files(folder, files)
    weight, curve = _curve(saved(), examples, metric, reporter)
    if not (allowed := [point for point in curve if point["speed"] >= (min_speed or 0)]):
        raise InputError(
            f"--min-speed: even the small model alone reads only {curve[0]['speed']:,.0f} tokens a second here. Ask "
            "for less, or join a faster one."
        )
    chosen = max(allowed, key=lambda point: point["score"])  # the first of equals, which passes on least
    manifest = replace(manifest, cascade={"bar": chosen["bar"], "weight": weight})
    manifest = replace(manifest, calibration=calibration_of(saved(), examples))
    model = saved()
    closing = {"dev": assess(examples, model.predictions(examples), model.kind).to_dict(), "curve": curve}
    kept = {
        name: value
        for name, value in manifest.training.items()
        if "int8" not in name and name not in ("dev_before", "dev_is_stale", "learned_dev", "folds")
    }
    manifest = replace(manifest, training=kept | closing)
    saved()


def _check_pair(small: Folder, large: Folder) -> None:
    for each in (small, large):
        if each.manifest.task == "lm" or each.parts:
            raise InputError(
                f"{each.name}: a cascade joins two taggers or two classifiers, and this is not one. Name another."
            )
    ours, theirs = ((each.task, each.per_word, each.multi_label) for each in (small.manifest, large.manifest))
    if ours != theirs:
        raise InputError(
            f"{large.name}: it gives another kind of answer than {small.name}. Train both on the same data."
        )
    if odd := {*small.manifest.labels} ^ {*large.manifest.labels}:
        raise InputError(
            f"{large.name}: only one of the two models has the label '{min(odd)}'. Train both on the same labels."
        )
    if small.manifest.backbone and not large.manifest.backbone:
        raise InputError(
            f"{small.name}: this is the larger of the two, since it has a backbone. Name the small one first."
        )


def _curve(
    model: Cascade[Any], examples: Sequence[Example], metric: str, reporter: Reporter
) -> tuple[float, list[dict[str, float]]]:
    """The large model's weight, and the bar, score and speed for each share of the tokens that is passed on."""
    parts = [model.first_reading(chunk)[1] for chunk in chunked(examples, READ_AHEAD)]
    doubts, sizes = (np.concatenate([getattr(each, name) for each in parts]) for name in ("doubts", "sizes"))
    order = np.argsort(-doubts)
    passed = np.cumsum(sizes[order]) / max(sizes.sum(), 1)
    # Halfway between two doubts, so that no text of dev lies on the bar.
    between = (doubts[order] + np.append(doubts[order][1:], 0)) / 2
    bars = [
        _NEVER,
        *(float(between[min(passed.searchsorted(share), len(passed) - 1)]) for share in _SHARES[1:-1]),
        _ALWAYS,
    ]

    def point(bar: float, weight: float) -> dict[str, float]:
        model.bar, model.weight, started = bar, weight, time.perf_counter()
        results = model.predict(examples)
        speed = float(sizes.sum() / (time.perf_counter() - started))
        share = float(sizes[doubts > bar].sum() / max(sizes.sum(), 1))
        return {"bar": bar, "passed": share, "score": getattr(model.score(examples, results), metric), "speed": speed}

    inputs = model.large.inputs
    if isinstance(inputs, BackboneInputs):
        inputs.memory = {}
    everything = {weight: point(_ALWAYS, weight) for weight in reporter.track(_WEIGHTS, "weighing the two")}
    if isinstance(inputs, BackboneInputs):
        inputs.memory = None
    weight = max(everything, key=lambda each: everything[each]["score"])
    curve = [
        point(bar, weight)
        for bar in reporter.track([each for each in dict.fromkeys(bars) if each != _ALWAYS], "trying bars")
    ]
    return weight, [*curve, everything[weight] | {"speed": everything[_WEIGHTS[0]]["speed"]}]
