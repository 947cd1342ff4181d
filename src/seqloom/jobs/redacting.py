"""Some files, on their way through a redactor."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from seqloom.data.formats.documents import DocumentRewriter
from seqloom.data.formats.folders import FolderRewriter
from seqloom.data.records.draft import Form
from seqloom.data.records.rewriting import Record, Rewriter
from seqloom.data.writing import write_rows
from seqloom.errors import InputError, confidential
from seqloom.io.files import refuse_pipes, suffix_of
from seqloom.io.output import json_line
from seqloom.io.reading import Reading
from seqloom.jobs.answers import Answer, Answers, Batches
from seqloom.jobs.copies import Copies, copies
from seqloom.jobs.job import Job, Plan, describe_model, running
from seqloom.jobs.names import count_telling, renamed
from seqloom.jobs.opener import Opener
from seqloom.jobs.originals import keep_file, keep_name, keep_texts
from seqloom.jobs.records import Roles, put_edits
from seqloom.jobs.tally import Tally
from seqloom.redact.corrections import Corrections
from seqloom.redact.detect.finder import Note
from seqloom.redact.pipeline import Pipeline
from seqloom.redact.replace.ids import Ids
from seqloom.runtime.results import ScoredSpan

if TYPE_CHECKING:
    from seqloom.redact.vault import Vault


@dataclass(frozen=True, kw_only=True)
class Redaction:
    """What to do with each input."""

    pipeline: Pipeline
    policy_name: str
    roles: Roles
    reading: dict[str, Any]
    findings: bool = False
    rename: bool = False
    vault: tuple[Path, bytes] | None = None
    """Its path and its key."""
    corrections: Corrections | None = None


class Written(NamedTuple):
    source: Path
    copy: Path | None
    """While it is still unfinished."""
    format: str


Witness = Callable[[Job, Tally, list[Written]], None]


def redact_files(
    plan: Plan, redaction: Redaction, protected: list[Path], witness: Witness | None = None
) -> tuple[Job, Tally]:
    """No output may replace what is `protected`. `witness` sees the copies before they are put in place."""
    pipeline, tally = redaction.pipeline, Tally(redaction.pipeline)
    with confidential(), ExitStack() as stack:
        if redaction.corrections:  # first, since what has been printed cannot be taken back
            redaction.corrections.check_against(every_text(plan, redaction))
        is_exact = bool(redaction.corrections or (plan.out and not redaction.findings))
        opener = open_inputs(plan, redaction, is_exact=is_exact)
        stack.enter_context(closing(opener.parties))
        if redaction.rename and not (plan.inputs.are_several or isinstance(opener.first, FolderRewriter)):
            raise InputError("--rename: the copy of one file is called what --out says. Leave it out.")
        ids = stack.enter_context(closing(Ids(pipeline.replace.secret, plan.inputs.fingerprint)))
        rename = partial(renamed, ids=ids) if redaction.rename else Path
        own = stack.enter_context(copies(plan, opener.first, protected, rename=rename, findings=redaction.findings))
        job = stack.enter_context(running(plan, own.stage, protected))
        opener.reject, job.shows_paths = job.reject or opener.reject, not redaction.rename
        _describe(job, redaction, tally)
        parts = Answers(job, pipeline, redaction.roles, redaction.corrections)(opener)
        if redaction.findings and own.stage:
            write_rows(_findings(parts, tally), own.stage.path)
        elif redaction.findings:
            sys.stdout.writelines(map(json_line, _findings(parts, tally)))
        else:
            written = _Writer(plan, redaction, tally, ids, stack).write(parts, own)
        if not job.counts["texts"]:
            job.warnings.append(f"{opener.first.file.name} holds no text. Check that this is the data you meant.")
        if own.names and not redaction.rename:
            tally.telling_names = count_telling(own.names, pipeline)
        job.warnings += tally.warnings()
        job.record |= {"unscanned": list(tally.unscanned), "dropped": tally.dropped}
        if witness:
            witness(job, tally, written)
    return job, tally


def open_inputs(plan: Plan, redaction: Redaction, *, is_exact: bool) -> Opener:
    return Opener(
        plan.inputs, Reading(**redaction.reading), redaction.roles, is_exact=is_exact, rejects=bool(plan.rejects)
    )


def every_text(plan: Plan, redaction: Redaction) -> Iterator[Note]:
    """The free texts, in a pass of their own that finds nothing."""
    if not plan.inputs.texts:
        refuse_pipes(plan.inputs.paths)
    opener = open_inputs(plan, redaction, is_exact=True)
    with closing(opener.parties):
        for rewriter in opener:
            for record in rewriter.read():
                notes = redaction.roles.texts(record, has_columns=rewriter.source_of(record).has_columns)
                yield from (note for note in notes if note.form is Form.TEXT)


def _describe(job: Job, redaction: Redaction, tally: Tally) -> None:
    """For the journal and the manifest."""
    pipeline, roles, corrections = redaction.pipeline, redaction.roles, redaction.corrections
    rules, models = pipeline.policy.to_dict(), list(map(describe_model, pipeline.taggers))
    chosen = {"group": roles.group, "patient": roles.patient, "known": roles.known, "rename": redaction.rename}
    chosen["corrections"] = corrections.checksum if corrections else None
    settings = redaction.reading | {name: value for name, value in chosen.items() if value}
    job.remember(
        {
            "a model": [each["fingerprint"] for each in models],
            "the policy": rules,
            "the key": pipeline.replace.key_check,
            "a setting": settings,
        }
    )
    # A manifest may travel with the output, and the lists may hold identifiers.
    lengths = {name: sum(map(len, rules[name].values())) for name in ("deny", "patterns")}
    shown = {"name": redaction.policy_name, **rules, "allow": len(rules["allow"]), **lengths}
    job.record = {"command": "redact", "models": models, "policy": shown, "settings": settings}
    job.record["identifiers"] = tally.kinds


def _findings(parts: Iterator[tuple[Rewriter, Batches]], tally: Tally) -> Iterator[dict[str, Any]]:
    for rewriter, batches in parts:
        for answer in (each for batch in batches for each in batch):
            tally.add(answer)
            yield from _rows(answer)
        tally.add_file(rewriter)
    tally.dropped.clear()  # there is no copy to lack them


def _rows(answer: Answer) -> Iterator[dict[str, Any]]:
    record = answer.record
    for note, edits, columns in zip(answer.notes, answer.edits, answer.columns, strict=True):
        if edits or note.form is Form.TEXT:
            named = {"id": record.id, "column": columns[0] if len(answer.notes) > 1 else None}
            spans = [ScoredSpan(start, end, kind, note.text[start:end], score) for start, end, kind, score, _ in edits]
            row = {key: value for key, value in named.items() if value is not None}
            yield row | {"text": note.text, "spans": [span.to_dict() for span in spans]}


class _Writer:
    def __init__(self, plan: Plan, redaction: Redaction, tally: Tally, ids: Ids, stack: ExitStack) -> None:
        self._plan, self._flags, self._tally, self._ids = plan, redaction.reading, tally, ids
        self._vault: Vault | None = None
        self._remembered: set[str] = set()
        self._written: list[Written] = []
        if redaction.vault:
            from seqloom.redact.vault import open_vault  # cryptography is slow to import

            drops = any(rule.action == "drop" for rule in redaction.roles.rules.values())
            if drops and not (plan.out and plan.inputs.are_files):
                raise InputError("--vault: to keep the columns that the policy drops, name the input's file and --out.")
            self._vault = stack.enter_context(open_vault(*redaction.vault, to_write=True))

    def write(self, parts: Iterator[tuple[Rewriter, Batches]], own: Copies) -> list[Written]:
        for (rewriter, batches), out in zip(parts, own.outputs, strict=True):
            rewriter.write(self._redacted(rewriter, batches, out), out)
            self._tally.add_file(rewriter)
            if not isinstance(rewriter, FolderRewriter):
                self._written.append(Written(rewriter.file.path, out, rewriter.name))
                self._remember(rewriter, out)
            if self._vault and out and self._plan.inputs.are_files:
                for original, copy in rewriter.lossy_copies(out):
                    keep_file(self._vault, copy, original)
        if self._vault:
            for name, new in own.names.items():
                if new != name:
                    keep_name(self._vault, new, name)
            self._vault.commit()
        return self._written

    def _redacted(self, rewriter: Rewriter, batches: Batches, out: Path | None) -> Iterator[Record]:
        source = None
        for batch in batches:
            for answer in batch:
                self._tally.add(answer)
                record, originals = answer.record, dict(answer.record.cells)
                put_edits(record, answer.notes, answer.edits, self._ids)
                if self._vault:
                    keep_texts(self._vault, record, originals, answer.source.name)
                if record.cells and answer.source is not source:
                    source, name = answer.source, answer.source.wanted.name_in_folder
                    self._remember(source, copy := out / name if out and name else out)
                    self._written += [Written(source.file.path, copy, source.name)] * (source is not rewriter)
            if self._vault:
                self._vault.commit()
            yield from (answer.record for answer in batch)

    def _remember(self, rewriter: Rewriter, copy: Path | None) -> None:
        """How `restore` is to read the copy."""
        if self._vault is None:
            return
        flags = (
            dict(self._flags)
            if rewriter.has_columns
            else {key: self._flags[key] for key in self._flags.keys() & {"encoding", "format"}}
        )
        if rewriter.wanted.rules and rewriter.has_columns:
            flags["text_column"] = list(rewriter.rewritten)
        if isinstance(rewriter, DocumentRewriter):
            flags["format"] = "text" if rewriter.writes else rewriter.name
        if copy is None or rewriter.writes:  # whatever the input's was
            flags["encoding"] = "utf-8"
        suffix = suffix_of(copy or rewriter.file.path)
        if (key := repr((suffix, sorted(flags.items())))) not in self._remembered:
            self._remembered.add(key)
            self._vault.remember_reading(suffix, flags)
