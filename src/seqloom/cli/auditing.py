"""The `audit` command."""

import secrets
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seqloom.cli import finding, options
from seqloom.cli.output import print_json, print_rich, results
from seqloom.data.writers.output import encodable
from seqloom.display.terminal import number_table, printable, warn
from seqloom.errors import writing
from seqloom.redact import review
from seqloom.redact.auditing import Audit
from seqloom.redact.discretion import discreetly
from seqloom.redact.redactor import Redactor
from seqloom.runtime.staging import staged_file


@options.reads(labels=True)
def audit(
    file: Annotated[Path, Argument(help="Notes whose identifiers are marked, in any format that `train tag` reads.")],
    policy: finding.Policy = "safe-harbor",
    target_recall: Annotated[float, Option(help="Find the threshold that removes this share.")] = 0.99,
    out: Annotated[Path | None, Option(help="Write an HTML page for review. It shows the notes.")] = None,
    overwrite: options.OverwriteFile = False,
    as_json: options.AsJson = False,
    allow: finding.Allow = None,
    deny: finding.Deny = None,
    model: finding.Models = None,
    no_builtin: finding.NoBuiltIn = False,
    threshold: finding.Threshold = None,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Measure what a policy leaks and what it destroys, on your own labelled notes."""
    inputs = [file, *finding.files_read(policy, model, allow, deny)]
    stage = nullcontext() if out is None else staged_file(out, overwrite=overwrite, inputs=inputs, private=True)
    with discreetly(), stage as unfinished:
        redactor = Redactor(
            policy,
            model=model or (),
            builtin=not no_builtin,
            threshold=threshold,
            allow=finding.entries(allow),
            deny=finding.denied(deny),
            key=secrets.token_bytes(32).hex(),  # nothing is replaced, so any will do
            threads=threads,
        )
        outcome = redactor.audit(file, target_recall=target_recall, **reading)
        if unfinished is not None:
            with writing(str(out)):
                unfinished.write_text(encodable(review.page(outcome)), encoding="utf-8")
    with results():
        if as_json:
            print_json(outcome.to_dict())
        else:
            print_rich(*_report(outcome))
    if out is not None:
        print(f"Saved {printable(str(out))}, which only you can read.", file=sys.stderr)
    for warning in outcome.warnings:
        warn(warning)


def _report(outcome: Audit) -> Iterator[Any]:
    kinds = {kind: review.described(rate) for kind, rate in outcome.by_kind.items()}
    for title, rows in (("Removed, by kind", kinds), (f"At threshold {outcome.threshold:g}", review.summary(outcome))):
        table = number_table(title, "count", "share", "95% interval")
        for name, cells in rows.items():
            table.add_row(printable(name), *cells)
        yield from (table, "")
    if outcome.needless:
        yield f"Removed needlessly: {', '.join(f'{kind} {count:,}' for kind, count in outcome.needless.items())}."
    if places := list(dict.fromkeys(leak["place"] for leak in outcome.leaks)):
        yield f"Leaks at {printable(', '.join(places[:5]))}{' and elsewhere' * (len(places) > 5)}. --out shows them."
    yield from (review.advice(outcome), review.CAUTION)
