"""The table of candidates: live in a terminal, and at the head of the report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Group
from rich.live import Live

from seqloom.evaluation.printing import METRIC_NAMES
from seqloom.render.blocks import Table
from seqloom.render.terminal import as_table, console, printable
from seqloom.reports.compare.candidates import Candidate
from seqloom.reports.compare.outcomes import Outcome
from seqloom.reports.compare.trials import Trials, Watcher


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric)


def as_shown(score: float, metric: str) -> float:
    return score if metric == "loss" else 100 * score


def written(score: float, metric: str, sign: str = "") -> str:
    return f"{as_shown(score, metric):{sign}.{3 if metric == 'loss' else 1}f}"


def leaderboard(outcomes: Sequence[Outcome], metric: str, chosen: Outcome | None = None) -> Table:
    header = ["Candidate", f"Dev {metric_name(metric)}", "Tokens/s", "MB", "Epochs", "Seconds", "Ending"]
    rows = [
        [
            each.name,
            written(each.score, metric),
            f"{float(f'{each.speed:.3g}'):,.0f}",
            f"{each.megabytes:.1f}",
            f"{len(each.runs[0].curve)}",
            f"{each.runs[0].training_seconds:.0f}",
            each.runs[0].ending,
        ]
        for each in outcomes
    ]
    return Table(header, rows, (0, 6), outcomes.index(chosen) if chosen else None)


@contextmanager
def watching(budget_seconds: float, *, quiet: bool) -> Iterator[Watcher]:
    """A table that changes in place if a person is watching, and otherwise a line as each run begins."""
    terminal = console(stderr=True)
    is_live = not quiet and (terminal.is_terminal or terminal.is_jupyter)
    live = Live(console=terminal, transient=True, auto_refresh=False)

    def watch(trials: Trials, candidate: Candidate, curve: list[float]) -> None:
        clock, metric = f"{trials.elapsed:.0f} of {budget_seconds:.0f} s", trials.split.first.metric
        if is_live:
            table = leaderboard(trials.outcomes, metric)
            best = written(max(curve, key=lambda score: trials.sign * score), metric) if curve else ""
            table.rows = [*table.rows, [candidate.name, best, "", "", f"{len(curve)}", "", "training"]]
            live.update(Group(as_table(table), clock), refresh=True)
        elif not quiet and not curve:
            terminal.print(f"{clock}: training {printable(candidate.name)}")

    if is_live:
        live.start()
    try:
        yield watch
    finally:
        live.stop()
