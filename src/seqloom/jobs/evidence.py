"""A page about one job, for whoever must sign for it. It holds no identifier, and so no input's name."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from seqloom.data.records.draft import Form
from seqloom.errors import WITHHELD, InputError, counted
from seqloom.io.files import checksum
from seqloom.io.folders import is_inside
from seqloom.io.output import encodable
from seqloom.io.staging import Stage, staged
from seqloom.jobs.job import Job, Plan, manifest_path
from seqloom.jobs.redacting import Redaction, Written
from seqloom.jobs.tally import Tally
from seqloom.redact import audit_report, safe_harbor
from seqloom.redact.audit import Audit
from seqloom.redact.columns import Treatment
from seqloom.redact.detect.finder import Note
from seqloom.redact.kinds import KINDS
from seqloom.render.blocks import Block, Section, Table, Text
from seqloom.render.page import render

_MOST_FILES = 200
_COLUMN = re.compile(r"(?s)column '(.*?)'(?: of sheet '.*')?")
_PLAIN_RULES = {"keep": "copied unread", "drop": "dropped", "text": "scanned as text"}


def staged_evidence(
    path: Path, plan: Plan, redaction: Redaction, protected: list[Path]
) -> AbstractContextManager[Stage]:
    if redaction.findings or not (plan.out and plan.inputs.are_files):
        raise InputError(
            "--report: it gives the checksums of files and their copies. Name the files and --out, without --findings."
        )
    if any(is_inside(path, each) for each in (plan.out, manifest_path(plan.out), plan.rejects) if each):
        raise InputError(f"{path}: this is or lies inside another output. Choose another --report.")
    return staged(path, overwrite=plan.overwrite, inputs=protected, flag="--report")


def write_evidence(
    out: Path, redaction: Redaction, audit: Audit | None, job: Job, tally: Tally, written: Sequence[Written]
) -> None:
    policy = redaction.pipeline.policy
    items = list(safe_harbor.items(policy, tally.kinds))
    short = ", ".join(item.letter for item in items if item.falls_short)
    page = render(
        "evidence.html",
        lead=f"seqloom read {counted(len(written), 'file')} ({tally.read}), and replaced "
        f"{counted(tally.kinds.total(), 'identifier')}.",
        cautions=[
            *[f"This policy keeps or shifts what Safe Harbor wants removed: see {short} below."] * bool(short),
            *["A column that seems to hold identifiers was copied unread."] * bool(tally.telling_columns),
            "No detector finds every identifier, and this page is no legal certification.",
        ],
        about=audit_report.about(redaction.policy_name, redaction.pipeline),
        sections=[
            Section("What was not scanned", list(_unscanned(redaction, job, tally))),
            Section(
                "Safe Harbor's 18 kinds",
                [Table(["", "Kind", "Treatment", "Replaced"], [item[:4] for item in items], (0, 1, 2))],
            ),
            Section("Audit", list(_audit(audit))),
            Section("Identifiers replaced", list(_counts(redaction, tally))),
            Section("Policy", list(_policy(redaction, job))),
            Section("Files", list(_files(job, written))),
        ],
    )
    out.write_text(encodable(page), encoding="utf-8")


def _unscanned(redaction: Redaction, job: Job, tally: Tally) -> Iterator[Block]:
    unread = "; ".join(dict.fromkeys(_without_names(redaction, each) for each in tally.unscanned))
    yield Text(f"Copied as they were, unread: {unread}." if unread else "No column or sheet was copied unread.")
    if tally.telling_columns:
        yield Text(f"Of those columns, the number that seem to hold identifiers is {len(tally.telling_columns):,}.")
    if tally.dropped:
        yield Table(
            ["Left out of the copies", "Count"], [[what, f"{count:,}"] for what, count in tally.dropped.most_common()]
        )
    if rejected := job.counts["rejected"]:
        yield Text(f"Rows or files that could not be read, and were left out: {rejected:,}.")
    if redaction.rename:
        yield Text("Every name of a file or folder was replaced.")
    elif tally.telling_names is not None:
        yield Text(
            f"The names of the files and folders were kept. Of these, {tally.telling_names:,} may identify someone."
        )


def _without_names(redaction: Redaction, unscanned: str) -> str:
    """A sheet, or a key of JSON, may be named after a patient."""
    if not (column := _COLUMN.fullmatch(unscanned)):
        return "a whole sheet" if unscanned.startswith("sheet '") else unscanned
    pipeline, name = redaction.pipeline, column[1]
    is_telling = not pipeline.policy.columns and pipeline.find([[Note(name)]], pipeline.policy.threshold)[0][0]
    return f"column {WITHHELD}" if is_telling else f"column '{name}'"


def _audit(audit: Audit | None) -> Iterator[Block]:
    if audit is None:
        yield Text("None was given, so how many identifiers were missed has not been measured.")
        return
    yield Text("The same policy and models, on notes whose identifiers were marked beforehand.")
    kinds = {f"Removed: {kind}": audit_report.described(rate) for kind, rate in audit.by_kind.items()}
    rows = [[name, *cells] for name, cells in (audit_report.summary(audit) | kinds).items()]
    yield Table(["", "Count", "Share", "95% interval"], rows)


def _counts(redaction: Redaction, tally: Tally) -> Iterator[Block]:
    if not tally.kinds:
        yield Text("None was found.")
        return
    yield Table(["Kind", "Count"], [[kind, f"{count:,}"] for kind, count in tally.kinds.most_common()])
    rows = [
        [column, ", ".join(f"{kind} {count:,}" for kind, count in kinds.most_common()), f"{kinds.total():,}"]
        for column, kinds in sorted(tally.by_column.items())
    ]
    yield Table(["Column or field", "Kinds", "Count"], rows, (0, 1))
    if redaction.corrections:
        yield Text(f"A reviewer's corrections decided {counted(len(redaction.corrections), 'distinct text')}.")


def _policy(redaction: Redaction, job: Job) -> Iterator[Block]:
    policy, shown = redaction.pipeline.policy, job.record["policy"]
    kinds: dict[str, list[str]] = {}
    for kind in KINDS:
        kinds.setdefault(policy.operator(kind), []).append(kind)
    yield Table(["Operator", "Kinds"], [[operator, ", ".join(own)] for operator, own in kinds.items()], (0, 1))
    yield Text(
        f"The threshold is {policy.threshold:g}. The lists, which may hold identifiers and are not shown, have "
        f"{shown['allow']:,} entries to allow, {shown['deny']:,} to deny and {counted(shown['patterns'], 'pattern')}. "
        + ("The originals are kept in an encrypted vault." if redaction.vault else "No vault was written.")
    )
    if rules := redaction.roles.rules:
        yield Table(["Column", "Rule"], [[name, _described(rule)] for name, rule in rules.items()], (0, 1))


def _described(rule: Treatment) -> str:
    if not rule.kind:
        return _PLAIN_RULES[rule.action]
    return f"{rule.kind.removeprefix('OLD_')}: {'a new id' if rule.form is Form.ID else rule.operator or 'by its kind'}"


def _files(job: Job, written: Sequence[Written]) -> Iterator[Block]:
    sides = {"in": [each.source for each in written], "out": [each.copy for each in written if each.copy]}
    sums = {"in": list(map(job.plan.inputs.checksum, sides["in"])), "out": list(map(checksum, sides["out"]))}
    yield Text("Each is known by its SHA-256 checksum, since its name may identify someone.")
    rows = [
        [f"{at + 1}: {each.format}" * (side == "in"), side, f"{_size(sides[side][at]):,}", sums[side][at]]
        for at, each in enumerate(written[:_MOST_FILES])
        for side in sides
    ]
    if len(written) > 1:
        rows += [
            [f"All {len(written):,}" * (side == "in"), side, f"{sum(map(_size, own)):,}", _of_all(sums[side])]
            for side, own in sides.items()
        ]
    yield Table(["File", "", "Bytes", "SHA-256"], rows, (0, 1, 3))
    if len(written) > 1:
        cut = f"Only the first {_MOST_FILES} are listed. " * (len(written) > _MOST_FILES)
        yield Text(f"{cut}The checksum of all is that of their checksums, sorted and one to a line.", aside=True)


def _size(path: Path) -> int:
    return path.stat().st_size


def _of_all(checksums: Iterable[str]) -> str:
    return hashlib.sha256("".join(f"{each}\n" for each in sorted(checksums)).encode()).hexdigest()
