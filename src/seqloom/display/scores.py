"""A model's scores."""

from collections.abc import Iterator
from typing import Any

from rich.cells import cell_len
from rich.table import Table

from seqloom.data.metrics import Evaluation, perplexity
from seqloom.display.terminal import number_table, printable
from seqloom.errors import counted

METRIC_NAMES = {
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "micro_f1": "micro F1",
}
_WIDEST_MATRIX = 80
_MOST_CONFUSIONS = 10
_NO_LABEL = "(none)"


def evaluation_report(evaluation: Evaluation) -> Iterator[Table | str]:
    """The headline comes last, where the eye lands."""
    yield from score_tables(evaluation)
    if evaluation.confusion and (table := _confusion_table(evaluation.confusion)).rows:
        yield from (table, "")
    if evaluation.coverage:
        yield from (_coverage_table(evaluation), "")
    if evaluation.calibration_error is not None:
        yield calibration_line(evaluation)
    yield f"Rule: {evaluation.rule}"
    ranges = (
        f"{name} {low:,.4g} to {high:,.4g}"
        if evaluation.loss is not None
        else f"{METRIC_NAMES[name]} {100 * low:.1f} to {100 * high:.1f}"
        for name, (low, high) in (evaluation.intervals or {}).items()
    )
    yield f"95% intervals: {', '.join(ranges)}."
    yield headline(evaluation)


def calibration_line(evaluation: Evaluation) -> str:
    return (
        f"Calibration error: {evaluation.calibration_error:.3f}, the mean gap between scores and how often they hold."
    )


def _confusion_table(confusion: list[dict[str, Any]]) -> Table:
    """Every label against every other where that fits, and otherwise the commonest confusions."""
    counts = {(each["expected"], each["predicted"]): each["count"] for each in confusion}
    labels = sorted({label for pair in counts for label in pair}, key=lambda label: (label is None, label))
    names = {label: _NO_LABEL if label is None else printable(label) for label in labels}
    corner, digits = "expected \\ predicted", len(f"{max(counts.values()):,}")
    widths = [max(cell_len(name), digits) + 3 for name in names.values()]
    if sum(widths) + max(*widths, len(corner)) <= _WIDEST_MATRIX:
        table = number_table(corner, *names.values())
        for expected in labels:
            cells = (counts.get((expected, predicted)) for predicted in labels)
            table.add_row(names[expected], *("." if count is None else f"{count:,}" for count in cells))
        return table
    table = number_table("most confused: expected > predicted", "times")
    for expected, predicted in [pair for pair in counts if pair[0] != pair[1]][:_MOST_CONFUSIONS]:
        table.add_row(f"{names[expected]} > {names[predicted]}", f"{counts[expected, predicted]:,}")
    return table


def _coverage_table(evaluation: Evaluation) -> Table:
    table = number_table("--min-score", "answers kept", "of those, right", "recall")
    for row in evaluation.coverage or ():
        table.add_row(
            f"{row['min_score']:.2f}", *(f"{100 * row[name]:.1f}" for name in ("coverage", "accuracy", "recall"))
        )
    return table


def _label_table(evaluation: Evaluation, before: Evaluation | None = None) -> Table:
    table = number_table("label", "precision", "recall", "F1", *["F1 before"] * (before is not None), "support")
    for label, score in evaluation.labels.items():
        shares = [f"{100 * share:.1f}" for share in (score.precision, score.recall, score.f1)]
        if before is not None:
            shares.append(f"{100 * before.labels[label].f1:.1f}" if label in before.labels else "new")
        table.add_row(printable(label), *shares, f"{score.support:,}")
    return table


def named_score(metric: str, score: float) -> str:
    if metric == "loss":
        return f"loss {score:.4f}, perplexity {perplexity(-score, 1):,.2f}"
    return f"{METRIC_NAMES[metric]} {100 * score:.2f}"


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
    parts = [named_score(name, scores[name]) for name in METRIC_NAMES if name in scores]
    return f"{', '.join(parts)} on {counted(evaluation.examples, 'text')}"
