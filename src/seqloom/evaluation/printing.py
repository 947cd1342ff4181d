"""A model's scores, for a person."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from seqloom.errors import counted, worded
from seqloom.render.blocks import Block, Line, Table

if TYPE_CHECKING:
    from seqloom.evaluation.metrics import Evaluation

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


def evaluation_blocks(evaluation: "Evaluation") -> Iterator[Block]:
    """The headline comes last, where the eye lands."""
    yield from label_table(evaluation)
    if evaluation.confusion and (table := _confusion_table(evaluation.confusion)).rows:
        yield table
    yield from coverage_table(evaluation)
    yield from min_score_lines(evaluation)
    yield from calibration_line(evaluation)
    if evaluation.rule:
        yield Line(f"Rule: {evaluation.rule}")
    yield from interval_line(evaluation)
    yield Line(headline(evaluation))
    if evaluation.against:
        yield Line(verdict(evaluation.against))


def coverage_table(evaluation: "Evaluation") -> Iterator[Table]:
    rows = [
        [f"{row['min_score']:.2f}", *(f"{100 * row[name]:.1f}" for name in ("coverage", "accuracy", "recall"))]
        for row in evaluation.coverage or ()
    ]
    if rows:
        yield Table([worded("--min-score").strip("`"), "answers kept", "of those, right", "recall"], rows)


def min_score_lines(evaluation: "Evaluation") -> Iterator[Line]:
    for each in evaluation.min_scores or ():
        wanted, bar, kept = f"{100 * each['precision']:g}% right", each["min_score"], each["coverage"]
        if bar is None:
            yield Line(worded(f"No --min-score makes the answers {wanted} on these texts."))
        elif kept == 1:
            yield Line(worded(f"The answers are {wanted} with no --min-score."))
        else:
            yield Line(worded(f"For {wanted}, give --min-score {bar}, which keeps {kept:.1%} of the answers."))


def verdict(against: dict[str, Any]) -> str:
    change, before, low, high = (100 * each for each in (against["change"], against["before"], *against["interval"]))
    word = "cannot be told from" if against["p_value"] >= 0.05 else f"is {'better' if change > 0 else 'worse'} than"
    return (
        f"This model {word} {against['model']}: {METRIC_NAMES[against['metric']]} {change:+.2f} from {before:.2f} "
        f"(95% interval {low:+.1f} to {high:+.1f}, paired p = {against['p_value']:.2g}). It mends "
        f"{counted(against['mended'], 'mistake')}, and makes {against['broken']:,} that the other did not."
    )


def interval_line(evaluation: "Evaluation") -> Iterator[Line]:
    ranges = [
        f"{name} {low:,.4g} to {high:,.4g}"
        if evaluation.loss is not None
        else f"{METRIC_NAMES[name]} {100 * low:.1f} to {100 * high:.1f}"
        for name, (low, high) in (evaluation.intervals or {}).items()
    ]
    if ranges:
        yield Line(f"95% intervals: {', '.join(ranges)}.")


def calibration_line(evaluation: "Evaluation") -> Iterator[Line]:
    if (error := evaluation.calibration_error) is not None:
        yield Line(f"Calibration error: {error:.3f}, the mean gap between scores and how often they hold.")


def _confusion_table(confusion: list[dict[str, Any]]) -> Table:
    """Every label against every other where that fits, and otherwise the commonest confusions."""
    from rich.cells import cell_len

    counts = {(each["expected"], each["predicted"]): each["count"] for each in confusion}
    labels = sorted({label for pair in counts for label in pair}, key=lambda label: (label is None, label))
    names = {label: _NO_LABEL if label is None else label for label in labels}
    corner, digits = "expected \\ predicted", len(f"{max(counts.values()):,}")
    widths = [max(cell_len(name), digits) + 3 for name in names.values()]
    if sum(widths) + max(*widths, len(corner)) <= _WIDEST_MATRIX:
        cells = {pair: f"{count:,}" for pair, count in counts.items()}
        rows = [[names[row], *(cells.get((row, column), ".") for column in labels)] for row in labels]
        return Table([corner, *names.values()], rows)
    wrong = [[f"{names[one]} > {names[other]}", f"{count:,}"] for (one, other), count in counts.items() if one != other]
    return Table(["most confused: expected > predicted", "times"], wrong[:_MOST_CONFUSIONS])


def label_table(evaluation: "Evaluation", before: "Evaluation | None" = None) -> Iterator[Table]:
    """A language model has no labels to list."""
    rows = []
    for label, score in evaluation.labels.items():
        shares = [f"{100 * share:.1f}" for share in (score.precision, score.recall, score.f1)]
        if before is not None:
            shares.append(f"{100 * before.labels[label].f1:.1f}" if label in before.labels else "new")
        rows.append([label, *shares, f"{score.support:,}"])
    if evaluation.loss is None:
        yield Table(["label", "precision", "recall", "F1", *["F1 before"] * (before is not None), "support"], rows)


def named_score(metric: str, score: float) -> str:
    if metric == "loss":
        return f"loss {score:.4f}, perplexity {math.exp(min(score, 700)):,.2f}"
    return f"{METRIC_NAMES[metric]} {100 * score:.2f}"


def headline(evaluation: "Evaluation") -> str:
    if evaluation.loss is not None:
        return (
            f"{named_score('loss', evaluation.loss)}, {evaluation.bits_per_character:.3f} bits per character "
            f"on {evaluation.tokens:,} tokens, {evaluation.unknown_share:.2%} of them unknown"
        )
    parts = [named_score(name, score) for name in METRIC_NAMES if (score := getattr(evaluation, name)) is not None]
    return f"{', '.join(parts)} on {counted(evaluation.examples, 'text')}"
