"""An audit for people: its summary in words, and a page that shows each fault in its note."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from seqloom.errors import worded
from seqloom.redact.pipeline import Pipeline
from seqloom.render.blocks import Block, Line, Table
from seqloom.render.page import render
from seqloom.version import __version__

if TYPE_CHECKING:
    from seqloom.redact.audit import Audit, Judged, Rate

MOST_NOTES = 1000
CAUTION = "No detector finds every identifier, and this audit is no legal certification."


class Stretch(NamedTuple):
    text: str
    verdict: str
    kind: str


def described(rate: "Rate") -> tuple[str, str, str]:
    if not rate.total:
        return "none", "", ""
    return f"{rate.count:,} of {rate.total:,}", f"{rate.share:.1%}", f"{rate.low:.1%} to {rate.high:.1%}"


def summary(audit: "Audit") -> dict[str, tuple[str, str, str]]:
    return {
        "Identifiers removed": described(audit.removed),
        "Notes that still hold one": described(audit.notes_leaking),
        "Other letters and digits removed": described(audit.collateral),
        "Notes with no identifier altered": described(audit.clean_altered),
    }


def advice(audit: "Audit") -> str:
    target, trial = f"{100 * audit.target_recall:g}%", audit.advised
    if trial is None:
        best = max(audit.trials, key=lambda each: each.removed)
        return (
            f"No threshold removes {target}: the most is {best.removed:.1%}, at {best.threshold:g}. Add patterns or "
            "known values for what leaks, or train a model on such notes."
        )
    if trial.threshold == audit.threshold:
        return f"The present threshold reaches {target} on these notes, and a higher one would spare next to nothing."
    return worded(
        f"To remove {target}, use --threshold {trial.threshold:g} or less. It removes {trial.removed:.1%}, and "
        f"{trial.collateral:.1%} of the other text against {audit.collateral.share:.1%} now. It was chosen on these "
        "notes, so confirm it on others."
    )


def audit_blocks(audit: "Audit") -> Iterator[Block]:
    kinds = {kind: described(rate) for kind, rate in audit.by_kind.items()}
    for title, rows in (("Removed, by kind", kinds), (f"At threshold {audit.threshold:g}", summary(audit))):
        yield Table([title, "count", "share", "95% interval"], [[name, *cells] for name, cells in rows.items()])
    if audit.needless:
        yield Line(f"Removed needlessly: {', '.join(f'{kind} {count:,}' for kind, count in audit.needless.items())}.")
    if places := list(dict.fromkeys(leak["place"] for leak in audit.leaks)):
        more = " and elsewhere" * (len(places) > 5)
        yield Line(f"Leaks at {', '.join(places[:5])}{more}. {worded('--out')} shows them.")
    yield from (Line(advice(audit)), Line(CAUTION))


def about(policy: str, pipeline: Pipeline) -> dict[str, str]:
    """What a page's figures are of. A path may hold its owner's name, so only its end is shown."""
    models = (f"{PurePath(each.folder.name).name} ({each.folder.fingerprint[:16]})" for each in pipeline.taggers)
    return {
        "Date": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "Policy": f"{PurePath(policy).name}, at threshold {pipeline.policy.threshold:g}",
        "Models": ", ".join(models) or "none",
        "Program": f"seqloom {__version__}",
    }


def page(audit: "Audit", judged: list["Judged"], about: dict[str, str]) -> str:
    faulty = sorted((note for note in judged if note.leaked or note.destroyed), key=lambda n: -len(n.leaked))
    needless = Counter(note.example.text[each.start : each.end] for note in faulty for each in note.needless)
    return render(
        "audit.html",
        audit=audit,
        about=about,
        caution=CAUTION,
        summary=summary(audit),
        kinds={kind: described(rate) for kind, rate in audit.by_kind.items()},
        advice=advice(audit),
        needless=needless.most_common(40),
        notes=[(note, list(_stretches(note))) for note in faulty[:MOST_NOTES]],
        faulty=len(faulty),
    )


def _stretches(note: "Judged") -> Iterator[Stretch]:
    text = note.example.text
    verdicts = [("", "")] * len(text)
    marked = {at for span in note.example.spans or () for at in range(span.start, span.end)}
    for each in note.leaked:
        verdicts[each.start : each.end] = [("leaked", each.kind)] * (each.end - each.start)
    for each in note.found:
        for at in range(each.start, each.end):
            verdicts[at] = "removed" if at in marked else "needless", each.kind
    at = 0
    for verdict, run in groupby(verdicts):
        yield Stretch(text[at : (at := at + len(list(run)))], *verdict)
