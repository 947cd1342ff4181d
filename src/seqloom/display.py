"""Scores and models as a person reads them in a terminal."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from seqloom.data.metrics import Evaluation, perplexity

_METRIC_NAMES = {
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "micro_f1": "micro F1",
}


def console(*, stderr: bool = False) -> Console:
    """Labels and paths are users' text, so nothing in them is taken for markup, and no line is folded."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    """Control characters as escapes, so that a label cannot command the terminal."""
    return "".join(char if char.isprintable() or char == "\u3000" else ascii(char)[1:-1] for char in text)


def warn(message: str) -> None:
    console(stderr=True).print(f"Warning: {printable(message)}", style="yellow")


def _label_table(evaluation: Evaluation, before: Evaluation | None = None) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("label", overflow="fold")
    for title in ("precision", "recall", "F1", *["F1 before"] * (before is not None), "support"):
        table.add_column(title, justify="right", no_wrap=True)
    for label, score in evaluation.labels.items():
        shares = [f"{100 * share:.1f}" for share in (score.precision, score.recall, score.f1)]
        if before is not None:
            shares.append(f"{100 * before.labels[label].f1:.1f}" if label in before.labels else "new")
        table.add_row(printable(label), *shares, f"{score.support:,}")
    return table


def named_score(metric: str, score: float) -> str:
    if metric == "loss":
        return f"loss {score:.4f}, perplexity {perplexity(-score, 1):,.2f}"
    return f"{_METRIC_NAMES[metric]} {100 * score:.2f}"


def score_tables(evaluation: Evaluation, before: Evaluation | None = None) -> list[Table | str]:
    """What stands above the headline. A language model has no labels to list."""
    return [] if evaluation.loss is not None else [_label_table(evaluation, before), ""]


def headline(evaluation: Evaluation) -> str:
    if evaluation.loss is not None:
        return (
            f"{named_score('loss', evaluation.loss)}, {evaluation.bits_per_character:.3f} bits per character "
            f"on {evaluation.tokens:,} tokens, {evaluation.unknown_share:.2%} of them unknown"
        )
    scores = evaluation.to_dict()
    parts = [named_score(name, scores[name]) for name in _METRIC_NAMES if name in scores]
    return f"{', '.join(parts)} on {evaluation.examples:,} text{'s' * (evaluation.examples != 1)}"


def kept_epoch(training: dict[str, Any]) -> str:
    return f"epoch {training['best_epoch']} of {len(training['history'])}"


def closing_summary(training: dict[str, Any]) -> list[Table | str]:
    dev = Evaluation.from_dict(training["dev"])
    before = Evaluation.from_dict(training["dev_before"]) if "dev_before" in training else None
    parts = ["", *score_tables(dev, before), f"Dev: {headline(dev)}, at {kept_epoch(training)}."]
    if before is not None:
        parts.append(f"Before: {headline(before)}.")
    if training.get("coverage") is not None:
        parts.append(f"The vectors cover {training['coverage']:.1%} of the words in the training data.")
    return parts


def _setting_text(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value).lower()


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
        "encoder": f"{info['encoder']}, {'causal' if info['causal'] else 'not causal'}",
        "output width": str(info["output_width"]),
        "receptive field": f"{field:,} token{'s' * (field != 1)}"
        if field
        else f"the whole {'text' if language else 'window'}",
        "vectors": ", ".join(info["vectors"]) or info["settings"].get("vectors", ""),
        "parameters": f"{info['parameters']:,} trained, {info['encoder_parameters']:,} of them in the encoder",
        "size": f"{info['bytes'] / 1e6:.1f} MB",
        "trained on": f"{read}; kept {kept_epoch(training)}",
        "dev": headline(Evaluation.from_dict(training["dev"])),
        "warnings": " ".join(training["warnings"]),
        "settings": " ".join(f"{name}={_setting_text(value)}" for name, value in settings.items()),
        "format": f"{info['format']}, written by seqloom {info['written_by']}",
        "fingerprint": info["fingerprint"][:16],
    }
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold", no_wrap=False)
    for title, text in rows.items():
        if text:
            table.add_row(title, printable(text))
    return table
