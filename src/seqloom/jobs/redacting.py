"""The records of some files, on their way through a redactor."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from seqloom.data.records.rewriting import Record, Rewriter, Wanted
from seqloom.data.writing import write_rows
from seqloom.errors import InputError, confidential
from seqloom.io.files import DataFile, refuse_pipes, suffix_of
from seqloom.io.output import json_line
from seqloom.io.reading import Reading
from seqloom.jobs.copies import copies, open_input
from seqloom.jobs.job import HELD_BYTES, Chunk, Job, Plan, describe_model, running
from seqloom.jobs.records import Roles, replace_texts
from seqloom.redact.detect.finder import Note
from seqloom.redact.pipeline import Pipeline
from seqloom.runtime.chunks import CHUNK_CHARACTERS
from seqloom.runtime.results import ScoredSpan

if TYPE_CHECKING:
    from seqloom.redact.vault import Vault

_BATCH_RECORDS = 1024


class _Answer(NamedTuple):
    """The journal keeps these, so they hold no identifier."""

    text: str
    spans: list[tuple[int, int, str, float]]


Batches = Iterator[list[tuple[Record, list[_Answer]]]]
"""Each record with an answer for every cell."""


def redact_files(
    plan: Plan,
    pipeline: Pipeline,
    roles: Roles,
    *,
    findings: bool,
    vault: tuple[Path, bytes] | None,
    policy: str,
    reading: dict[str, Any],
    protected: list[Path],
) -> Job:
    """`vault` is its path and its key. No output may replace what is `protected`."""
    paths, texts, out = plan.inputs.paths, plan.inputs.texts, plan.out
    if roles.group is not None and not texts:
        refuse_pipes(paths)
    with confidential(), ExitStack() as stack:
        wanted = Wanted(Reading(**reading), roles.columns, is_exact=out is not None and not findings)
        first = open_input(paths[0], texts, wanted)
        stage, outputs = stack.enter_context(copies(plan, first, protected, findings=findings))
        job = stack.enter_context(running(plan, stage, protected))
        if roles.patient is None and pipeline.policy.shifts_dates and first.name != "text":
            job.warnings.append(
                "With no --patient-column, each note's dates move by their own amount, so intervals change."
            )
        run = _Redaction(job, pipeline, roles, policy=policy, flags=reading)
        parts = run.results(open_input(path, texts, wanted._replace(reject=job.reject)) for path in paths)
        unscanned: dict[str, None] = {}

        def rows() -> Iterator[dict[str, Any]]:
            for rewriter, batches in parts:
                yield from _findings(batches)
                unscanned.update(rewriter.unscanned)

        if findings and stage:
            write_rows(rows(), stage.path)
        elif findings:
            sys.stdout.writelines(map(json_line, rows()))
        else:
            opened = None
            if vault:
                from seqloom.redact.vault import open_vault  # cryptography is slow to import

                opened = stack.enter_context(open_vault(*vault, to_write=True))
            for (rewriter, batches), unfinished in zip(parts, outputs, strict=True):
                if opened:
                    # Standard output is UTF-8, whatever the input was.
                    named = rewriter.file.path if out is None or plan.inputs.are_several else out
                    opened.remember_reading(suffix_of(named), reading | ({} if out else {"encoding": "utf-8"}))
                rewriter.write(_redacted(batches, rewriter, opened), unfinished)
                unscanned.update(rewriter.unscanned)
        job.record["unscanned"] = list(unscanned)
    if not job.counts["texts"]:
        job.warnings.append(f"{first.file.name} holds no text. Check that this is the data you meant.")
    if unscanned:
        job.warnings.append(f"Not scanned: {'; '.join(unscanned)}. Check that these identify nobody.")
    return job


class _Redaction:
    def __init__(self, job: Job, pipeline: Pipeline, roles: Roles, *, policy: str, flags: dict[str, Any]) -> None:
        self._job, self._pipeline, self._roles = job, pipeline, roles
        self.kinds = Counter[str]()
        rules, models = pipeline.policy.to_dict(), list(map(describe_model, pipeline.taggers))
        settings = flags | {name: value for name, value in vars(roles).items() if value}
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
        shown = {"name": policy, **rules, "allow": len(rules["allow"]), **lengths}
        job.record = {"command": "redact", "models": models, "policy": shown, "settings": settings}
        job.record["identifiers"] = self.kinds

    def results(self, rewriters: Iterable[Rewriter]) -> Iterator[tuple[Rewriter, Batches]]:
        sources = ((rewriter, rewriter.file, self._chunks(rewriter)) for rewriter in rewriters)
        for rewriter, answered in self._job.answers(partial(_redact, self._pipeline), sources):
            yield rewriter, (self._by_record(records, groups, found) for (records, groups), found in answered)

    def _by_record(
        self, records: list[Record], groups: list[list[int]], found: list[list[Any]]
    ) -> list[tuple[Record, list[_Answer]]]:
        answers: list[list[_Answer]] = [[] for _ in records]
        for own, document in zip(groups, found, strict=True):
            owners = (at for at in own for _ in records[at].cells)
            for at, (text, spans) in zip(owners, document, strict=True):
                answers[at].append(_Answer(text, spans))
                self.kinds.update(span[2] for span in spans)
            self._job.counts["texts"] += len(document)
        return list(zip(records, answers, strict=True))

    def _chunks(self, rewriter: Rewriter) -> Iterator[Chunk]:
        """Workers see only the texts."""
        for batch in self._batches(rewriter):
            members: dict[str | int, list[int]] = {}
            for at, (record, _) in enumerate(batch):
                members.setdefault(self._roles.group_of(record) or at, []).append(at)
            groups, records = list(members.values()), [record for record, _ in batch]
            documents = [[note for at in own for note in batch[at][1]] for own in groups]
            yield Chunk(documents, sum(bool(record.cells) for record in records), (records, groups))

    def _batches(self, rewriter: Rewriter) -> Iterator[list[tuple[Record, list[Note]]]]:
        """None parts a group. They depend on the input alone, so any number of workers gives the same bytes."""
        last_rows = self._last_rows(rewriter)
        batch, characters, held, open_until = [], 0, 0, 0
        for at, record in enumerate(rewriter.read()):
            try:
                batch.append((record, list(self._roles.notes(record))))
            except InputError as error:
                rewriter.file.set_aside(error, rewriter.file.reject and rewriter.as_given(record))
                continue
            characters += sum(len(cell.text) for cell in record.cells.values())
            held += record.other_size
            open_until = max(open_until, last_rows.get(self._roles.group_of(record), 0))
            if at >= open_until and (
                len(batch) >= _BATCH_RECORDS or characters >= CHUNK_CHARACTERS or held > HELD_BYTES
            ):
                yield batch
                batch, characters, held = [], 0, 0
        if batch:
            yield batch

    def _last_rows(self, rewriter: Rewriter) -> dict[str, int]:
        """A group's rows may lie apart, so a first pass notes where each group ends."""
        if self._roles.group is None or rewriter.name == "text":
            return {}
        wanted = rewriter.wanted._replace(reject=rewriter.wanted.reject and (lambda error, row: None))
        records = type(rewriter)(DataFile(rewriter.file.path, wanted.reading), wanted).read()
        return {self._roles.group_of(record): at for at, record in enumerate(records)} | {"": 0}


def _redact(pipeline: Pipeline, documents: list[list[Note]]) -> list[list[tuple[str, list[Any]]]]:
    return [
        [(each.text, [(span.start, span.end, span.label, span.score) for span in each.spans]) for each in document]
        for document in pipeline(documents)
    ]


def _findings(batches: Batches) -> Iterator[dict[str, Any]]:
    for record, own in (each for batch in batches for each in batch):
        for (column, (text, _)), answer in zip(record.cells.items(), own, strict=True):
            named = {"id": record.id, "column": column if len(own) > 1 else None}
            spans = [ScoredSpan(start, end, kind, text[start:end], score) for start, end, kind, score in answer.spans]
            row = {key: value for key, value in named.items() if value is not None}
            yield row | {"text": text, "spans": [span.to_dict() for span in spans]}


def _redacted(batches: Batches, rewriter: Rewriter, vault: "Vault | None") -> Iterator[Record]:
    for batch in batches:
        for record, own in batch:
            replace_texts(record, [answer.text for answer in own], rewriter.name, vault)
        if vault:
            vault.commit()
        yield from (record for record, _ in batch)
