"""The report on a comparison."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from seqloom.errors import counted
from seqloom.evaluation.metrics import Evaluation
from seqloom.render import charts
from seqloom.render.blocks import Block, Fold, Grid, Section, Shaded, Table, Text
from seqloom.reports.compare.leaderboard import as_shown, metric_name, written
from seqloom.reports.compare.outcomes import HOPELESS, OUT_OF_TIME
from seqloom.runtime.results import Likelihood

Results = dict[str, Any]
"""As results.json has them."""

_MOST_LABELS = 20
_GROUPS = {
    "recommended": charts.ORANGE,
    "as good as the top score": charts.BLUE,
    "worse": charts.GREY,
    "past a limit": "#c2405a",
}
_NONE = "(none)"


def recommendation(results: Results) -> str:
    by_name, metric = {each["name"]: each for each in results["candidates"]}, results["metric"]
    if results["recommended"] is None:
        fastest, smallest = (
            max(c["tokens_per_second"] for c in by_name.values()),
            min(c["bytes"] for c in by_name.values()),
        )
        return (
            f"No candidate is within the limits: the fastest reads {fastest:,.0f} tokens a second, and the smallest "
            f"takes {smallest / 1e6:.1f} MB. Loosen them, or add --set preset=fast."
        )
    chosen, best = by_name[results["recommended"]], by_name[results["best_scoring"]]
    figure = f"{metric_name(metric)} {written(chosen['score'], metric)} on dev"
    among = (
        f"the {len(by_name)} tried"
        if all(each["within_limits"] for each in by_name.values())
        else "those within the limits"
    )
    if len(by_name) == 1:
        return f"Use {chosen['name']}, the only candidate that was tried: {figure}."
    if tied := [name for name in _leaders(results) if name != chosen["name"] in _leaders(results)]:
        return f"Use {chosen['name']}: with {figure}, it ties with {', '.join(tied)}, and is the cheaper."
    if chosen is best and any(each["as_good_as_best"] for each in by_name.values() if each is not best):
        return (
            f"Use {chosen['name']}: it has the top score of {among}, with {figure}. Others cannot be told from it, "
            "but none is cheaper."
        )
    if chosen is best:
        return f"Use {chosen['name']}: it is the best of {among}, with {figure}, and nothing cheaper is as good."
    ratio = chosen["tokens_per_second"] / best["tokens_per_second"]
    gain = f"{ratio:.1f} times as fast" if ratio >= 1.1 else "about as fast, with fewer parameters"
    return (
        f"Use {chosen['name']}: with {figure}, it cannot be told from the top score of {among} "
        f"({best['name']}, {written(best['score'], metric)}), and it is {gain}."
    )


def _leaders(results: Results) -> list[str]:
    """Those whose score reads the same as the top one's."""
    scores = {each["name"]: written(each["score"], results["metric"]) for each in results["candidates"]}
    allowed = {each["name"] for each in results["candidates"] if each["within_limits"]} or scores
    return [name for name, score in scores.items() if name in allowed and score == scores[results["best_scoring"]]]


def remarks(results: Results) -> Iterator[str]:
    """What a reader must know to trust the recommendation."""
    metric, candidates = results["metric"], results["candidates"]
    if test := results["test"]:
        low, high = (written(end, metric) for end in test["intervals"][metric])
        yield (
            f"On the test file, scored once after the choice, its {metric_name(metric)} is "
            f"{written(test[metric], metric)} (95% interval {low} to {high})."
        )
    for reason, count in Counter(each["reason"] for each in results["skipped"]).items():
        names = ", ".join(each["name"] for each in results["skipped"] if each["reason"] == reason)
        yield f"Skipped {counted(count, 'candidate')} ({reason}): {names}."
    if late := [each["name"] for each in candidates if each["ending"] == OUT_OF_TIME]:
        yield f"Stopped by the clock, so a larger --budget may raise their scores: {', '.join(late)}."
    if short := [c["name"] for c in candidates if len(c["seeds"]) < results["seeds"] and c["ending"] != HOPELESS]:
        yield f"There was no time for every seed of: {', '.join(short)}."


def sections(results: Results, table: Table, errors: Sequence[Section]) -> list[Section]:
    candidates, metric, chosen = results["candidates"], results["metric"], results["recommended"]
    name, names = (
        f"dev {metric_name(metric)}" + " (lower is better)" * (metric == "loss"),
        [c["name"] for c in candidates],
    )
    points = [_point(each, metric, chosen) for each in candidates]
    gaps = [" to ".join(written(end, metric, "+") for end in each["against_best"]) for each in candidates]
    for name_of_leader in (leaders := _leaders(results)):
        gaps[names.index(name_of_leader)] = "tied" if leaders[1:] else "the top score"
    rows = [[*row[:2], gap, *row[2:]] for row, gap in zip(table.rows, gaps, strict=True)]
    curves = {c["name"]: [as_shown(score, metric) for score in c["seeds"][0]["curve"]] for c in candidates}
    seeds = "one seed, so luck in training is not counted" if results["seeds"] == 1 else "the seeds drawn again too"
    return [
        Section(
            "Score against speed",
            [
                charts.points(
                    "Each candidate, with its 95% interval", points, _GROUPS, x="tokens a second, on one thread", y=name
                ),
                Table([*table.header[:2], "Against the top", *table.header[2:]], rows, (0, 7), table.chosen),
                Text(
                    f"All were scored on the same {counted(results['dev_texts'], 'dev text')}. “Against the top” is a "
                    f"paired bootstrap of those texts, with {seeds}. Where it spans zero, this much data cannot tell "
                    "the two apart, which is not proof that they are equal. Dev also chose each model's epoch, so its "
                    "scores flatter a little.",
                    aside=True,
                ),
            ],
        ),
        Section(
            "Learning curves",
            [
                charts.lines(
                    "After each epoch",
                    {key: (range(1, len(own) + 1), own) for key, own in curves.items()},
                    x="epoch",
                    y=name,
                    strong=chosen,
                ),
                Text(
                    "A curve that is still climbing at its end was cut short. Click a name to hide its line.",
                    aside=True,
                ),
            ],
        ),
        Section("Size and training time", [Grid(list(_costs(candidates, chosen)))]),
        Section("Where they differ", list(_differences(results, name))),
        *errors,
    ]


def _point(candidate: dict[str, Any], metric: str, chosen: str | None) -> charts.Point:
    score, low, high = (as_shown(each, metric) for each in (candidate["score"], *candidate["interval"]))
    return charts.Point(candidate["name"], candidate["tokens_per_second"], score, low, high, _group(candidate, chosen))


def _group(candidate: dict[str, Any], chosen: str | None) -> str:
    recommended, equal, worse, barred = _GROUPS
    if not candidate["within_limits"]:
        return barred
    return recommended if candidate["name"] == chosen else equal if candidate["as_good_as_best"] else worse


def _costs(candidates: list[dict[str, Any]], chosen: str | None) -> Iterator[Block]:
    names = [each["name"] for each in candidates]
    for title, key, unit, scale, form in (
        ("On disk", "bytes", "MB", 1e6, ".1f"),
        ("Training", "training_seconds", "seconds", 1, ".0f"),
        ("The encoder's parameters", "encoder_parameters", "thousands", 1e3, ",.0f"),
        ("All parameters, but for pretrained vectors", "parameters", "millions", 1e6, ".2f"),
    ):
        yield charts.bars(title, names, (each[key] / scale for each in candidates), x=unit, form=form, strong=chosen)


def _differences(results: Results, score_name: str) -> Iterator[Block]:
    candidates, metric = results["candidates"], results["metric"]
    if by_label := candidates[0]["by_label"]:
        labels = sorted(by_label, key=lambda label: sum(each["by_label"][label] for each in candidates))

        def grid(title: str, own: list[str]) -> Block:
            scores = ([100 * each["by_label"][label] for each in candidates] for label in own)
            return charts.heatmap(title, scores, rows=own, columns=[each["name"] for each in candidates], form=".0f")

        yield grid("F1 by label, the hardest first", labels[:_MOST_LABELS])
        if rest := labels[_MOST_LABELS:500]:
            yield Fold(f"{len(rest)} more labels", [grid("F1 by label", rest)])
    spans = [f"{row['shortest']}–{row['longest']} ({row['texts']})" for row in candidates[0]["by_length"]]
    series = {
        each["name"]: (spans, [row["score"] and as_shown(row["score"], metric) for row in each["by_length"]])
        for each in candidates
    }
    yield charts.lines("By the text's length", series, x="tokens (texts)", y=score_name, strong=results["recommended"])


def label_errors(name: str, dev: Evaluation) -> list[Section]:
    counts = {(each["expected"] or _NONE, each["predicted"] or _NONE): each["count"] for each in dev.confusion or ()}
    confused = Counter[str]()
    for (expected, predicted), count in counts.items():
        confused.update(dict.fromkeys((expected, predicted), count * (expected != predicted)))
    labels = sorted(label for label, _ in confused.most_common(_MOST_LABELS))
    title = f"{name}, on dev" + f": the {len(labels)} most confused labels" * (len(labels) < len(confused))
    worst = max((count for (expected, predicted), count in counts.items() if expected != predicted), default=1)
    grid = ([counts.get((expected, predicted)) for predicted in labels] for expected in labels)
    matrix = charts.heatmap(
        title, grid, rows=labels, columns=labels, x="predicted", y="expected", form="d", extent=(0, 2 * worst)
    )

    # The commonest kinds of confusion come first, each with its most confident cases.
    mistakes, kinds = dev.mistakes or [], dict[tuple[str, ...], list[dict[str, Any]]]()
    for each in mistakes:
        kinds.setdefault(
            tuple((each[side] or "").rpartition(" [")[2] for side in ("expected", "predicted")), []
        ).append(each)
    typical = [each for own in sorted(kinds.values(), key=len, reverse=True) for each in own[:2]][:16]
    rows = [
        [
            each["text"][:300],
            each["expected"] or _NONE,
            each["predicted"] or _NONE,
            f"{each['score']:.2f}" if each["score"] else "",
        ]
        for each in typical
    ]
    about = (
        f"{name} made {counted(len(mistakes), 'mistake')}. These are the surest of the commonest kinds; a sure "
        "mistake is often a wrong label."
    )
    errors: list[Block] = [Text(about), Table(["In context", "Expected", "Predicted", "Score"], rows, (0, 1, 2))]
    return [
        Section("Confusions", [matrix]),
        Section("Typical errors", errors if rows else [Text(f"{name} made none on dev.")]),
    ]


def language_errors(name: str, lines: Sequence[Likelihood]) -> list[Section]:
    typical = sorted(lines, key=lambda line: line.log_prob)[: max(len(lines) // 2, 1)]  # the longer and harder half
    hardest = sorted(typical, key=lambda line: -line.perplexity)[:8]
    blocks = [
        Shaded(f"Perplexity {line.perplexity:,.1f}", line.tokens[:200], line.log_probs[:200], 10) for line in hardest
    ]
    return [
        Section(
            "Typical errors",
            [Text(f"The dev lines that {name} found hardest, each read alone. Deeper is more surprising."), *blocks],
        )
    ]
