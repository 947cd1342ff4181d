"""What a model is, and how its training ended."""

from collections.abc import Iterator
from typing import Any

from seqloom.errors import counted
from seqloom.evaluation.metrics import Evaluation
from seqloom.evaluation.printing import (
    METRIC_NAMES,
    calibration_line,
    headline,
    interval_line,
    label_table,
    named_score,
)
from seqloom.render.blocks import Block, Line, Table

_LONGEST_BAR = 29


def _kept_epoch(training: dict[str, Any]) -> str:
    return f"epoch {training['best_epoch']} of {len(training['history'])}"


def _how_scored(training: dict[str, Any]) -> str:
    if "folds" not in training:
        return f"at {_kept_epoch(training)}"
    return f"by {training['folds']}-fold cross-validation" if training["folds"] else "with a probe"


def _caveat(training: dict[str, Any]) -> str:
    if "folds" in training:
        return "Each text was scored by a fit that had not seen it." + " The saved model learned them all." * bool(
            training["folds"]
        )
    learned = " The saved model then learned them too." * training.get("learned_dev", False)
    return f"These texts also chose the epoch, so expect a lower score on new ones.{learned}"


def closing_summary(training: dict[str, Any]) -> Iterator[Block]:
    dev = Evaluation.from_dict(training["dev"])
    before = Evaluation.from_dict(training["dev_before"]) if "dev_before" in training else None
    yield Line()
    yield from label_table(dev, before)
    yield Line(f"Dev: {headline(dev)}, {_how_scored(training)}.")
    yield from interval_line(dev)
    yield Line(_caveat(training))
    if before is not None:
        yield Line(f"Before: {headline(before)}.")
    yield from calibration_line(dev)
    if threshold := training.get("threshold"):
        yield Line(f"A label is given when it scores over {threshold}.")
    yield from int8_line(training)
    if "distillation" in training:
        yield from (Line(), *_beside_teacher(training["distillation"], training["metric"]), Line())
    if training.get("coverage") is not None:
        yield Line(f"The vectors cover {training['coverage']:.1%} of the words in the training data.")


def cascade_summary(info: dict[str, Any]) -> Iterator[Block]:
    training, curve = info["training"], info["training"]["curve"]
    low, high = (extreme(point["score"] for point in curve) for extreme in (min, max))
    rows = [
        [
            f"{point['passed']:.0%}",
            f"{point['speed']:,.0f}",
            f"{100 * point['score']:.2f}",
            "█" * (1 + round(_LONGEST_BAR * (point["score"] - low) / (high - low or 1))),
        ]
        for point in curve
    ]
    chosen = [point["bar"] for point in curve].index(info["cascade"]["bar"])
    rows[chosen][-1] += " chosen"
    yield Table(["passed on", "tokens a second", METRIC_NAMES[training["metric"]], ""], rows, (3,), chosen)
    yield Line(f"Dev: {headline(dev := Evaluation.from_dict(training['dev']))}. The bar was chosen on these texts.")
    yield from (*interval_line(dev), *calibration_line(dev))


def int8_line(training: dict[str, Any]) -> Iterator[Line]:
    if (loss := training.get("int8_refused")) is not None and "dev_before_int8" not in training:
        yield Line(f"int8 would lower the dev score by {loss:.2f}, so the model stays in float32.")
    if (exact := training.get("dev_before_int8")) is not None and not training.get("learned_dev"):
        metric = training["metric"]
        change = 100 * (training["dev"][metric] - exact)
        yield Line(f"int8 changes the dev score by {change:+.2f}, from {named_score(metric, exact)}.")


def _beside_teacher(record: dict[str, Any], metric: str) -> Iterator[Block]:
    rows = [
        [name, f"{100 * side['score']:.2f}", f"{side['texts_a_second']:,.0f}", f"{side['bytes'] / 1e6:,.1f}"]
        for name, side in ((" + ".join(record["teachers"]), record["teacher"]), ("this model", record["student"]))
    ]
    yield Table([f"on {counted(record['dev_texts'], 'dev text')}", METRIC_NAMES[metric], "texts a second", "MB"], rows)
    yield Line(f"The teacher labelled {counted(record['texts'], 'text')} in {record['minutes']:.1f} minutes.")


def _setting_text(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value).lower()


def _passed_on(info: dict[str, Any]) -> str:
    share = next(point["passed"] for point in info["training"]["curve"] if point["bar"] == info["cascade"]["bar"])
    return f"passed {share:.0%} of dev on to its large model, which the next rows describe"


def info_table(info: dict[str, Any]) -> Table:
    training, field = info["training"], info["receptive_field"]
    kind = ", a tag for each word" if info.get("per_word") else ", multi-label" if info.get("multi_label") else ""
    settings = {name: value for name, value in info["settings"].items() if name not in ("encoder", "vectors")}
    if language := info["task"] == "lm":
        kind = f", by {settings['unit']}, on {'running text' if settings['stream'] else 'separate sentences'}"
    read = f"{training['tokens']:,} tokens" if language else f"{training['examples']:,} texts"
    rows = {
        "task": info["task"] + kind,
        f"labels ({len(info['labels'])})": ", ".join(info["labels"]),
        "vocabulary": f"{info['vocabulary']:,}" if language else "",
        "cascade": _passed_on(info) if "cascade" in info else "",
        "backbone": "{}, {layers} layers, {width} wide".format(settings["backbone"], **info["backbone"])
        if "backbone" in info
        else "",
        "encoder": f"{info['encoder']}, {'causal' if info['causal'] else 'not causal'}",
        "output width": str(info["output_width"]),
        "receptive field": counted(field, "token")
        if field and "backbone" not in settings
        else f"the whole {'text' if language else 'window'}",
        "vectors": ", ".join(info["vectors"]) or info["settings"].get("vectors", ""),
        "parameters": f"{info['parameters']:,} trained, {info['encoder_parameters']:,} of them in the encoder",
        "size": f"{info['bytes'] / 1e6:.1f} MB",
        "trained on": read if "folds" in training else f"{read}; kept {_kept_epoch(training)}",
        "taught by": ", ".join(training.get("distillation", {}).get("teachers", ())),
        "dev": headline(Evaluation.from_dict(training["dev"])) + ", before int8" * training.get("dev_is_stale", False),
        "warnings": " ".join(training["warnings"]),
        "settings": " ".join(f"{name}={_setting_text(value)}" for name, value in settings.items()),
        "format": f"{info['format']}, written by seqloom {info['written_by']}",
        "fingerprint": info["fingerprint"][:16],
    }
    return Table(["", ""], [[title, text] for title, text in rows.items() if text], words=(0, 1))
