"""The records of some files, each with what is found in it. `redact` and `review` both start here."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from seqloom.data.records.known import KnownValues
from seqloom.data.records.rewriting import Record, Rewriter, column_of
from seqloom.errors import InputError
from seqloom.io.files import DataFile
from seqloom.jobs.job import HELD_BYTES, Chunk, Job
from seqloom.jobs.records import Roles
from seqloom.redact.corrections import Corrections
from seqloom.redact.detect.finder import Note
from seqloom.redact.detect.repeats import REPEATED
from seqloom.redact.kinds import SURE
from seqloom.redact.pipeline import Pipeline
from seqloom.redact.replace.operators import Edit
from seqloom.runtime.chunks import CHUNK_CHARACTERS

_BATCH_RECORDS = 1024


class Answer(NamedTuple):
    record: Record
    source: Rewriter
    """That of its own file, if it is from a folder."""
    notes: list[Note]
    edits: list[list[Edit]]

    @property
    def columns(self) -> list[list[str]]:
        """For each note, every place where it stands."""
        return self.record.draft.columns() if self.record.draft else [[column_of(key)] for key in self.record.cells]


Batches = Iterator[list[Answer]]


class Answers:
    def __init__(self, job: Job, pipeline: Pipeline, roles: Roles, corrections: Corrections | None = None) -> None:
        self._job, self._pipeline, self._roles, self._corrections = job, pipeline, roles, corrections

    def __call__(self, rewriters: Iterable[Rewriter]) -> Iterator[tuple[Rewriter, Batches]]:
        sources = ((rewriter, rewriter.file, self._chunks(rewriter)) for rewriter in rewriters)
        for rewriter, answered in self._job.answers(partial(_edits, self._pipeline), sources):
            yield rewriter, (self._filled(batch, groups, found) for (batch, groups), found in answered)

    def _filled(self, batch: list[Answer], groups: list[list[int]], found: list[list[Any]]) -> list[Answer]:
        for group, document in zip(groups, found, strict=True):
            owners = (batch[at] for at in group for _ in batch[at].notes)
            for owner, own in zip(owners, document, strict=True):
                owner.edits.append([Edit(*each) for each in own])
        for record, source, notes, edits in batch:
            self._job.counts["texts"] += len(record.cells)
            if record.found is not None and record.draft:  # only now is all that its file holds known
                notes += self._notes(record, source)
                edits += self._pipeline.edits([notes])[0]
            elif record.found is not None:
                _gather(record.found, notes, edits)
        return batch

    def _notes(self, record: Record, source: Rewriter) -> list[Note]:
        notes = self._roles.notes(record, has_columns=source.has_columns)
        if self._corrections:
            for note in notes:
                note.decided = self._corrections.about(note)
        return notes

    def _chunks(self, rewriter: Rewriter) -> Iterator[Chunk]:
        """Workers see only the notes."""
        for batch in self._batches(rewriter):
            members: dict[str | int, list[int]] = {}
            for at, each in enumerate(batch):
                members.setdefault(self._roles.group_of(each.record) or at, []).append(at)
            groups = list(members.values())
            documents = [[note for at in own for note in batch[at].notes] for own in groups]
            yield Chunk(documents, sum(bool(each.record.cells) for each in batch), (batch, groups))

    def _batches(self, rewriter: Rewriter) -> Batches:
        """None parts a group. They depend on the input alone, so any number of workers gives the same bytes."""
        last_rows = self._last_rows(rewriter)
        batch, characters, held, open_until = [], 0, 0, 0
        for at, record in enumerate(rewriter.read()):
            source, is_last = rewriter.source_of(record), record.draft and record.found is not None
            try:
                batch.append(Answer(record, source, [] if is_last else self._notes(record, source), []))
            except InputError as error:
                source.file.set_aside(error, source.file.reject and rewriter.as_given(record))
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
        if self._roles.group is None or not rewriter.has_columns:
            return {}
        wanted = rewriter.wanted._replace(reject=rewriter.wanted.reject and (lambda error, row: None))
        records = type(rewriter)(DataFile(rewriter.file.path, wanted.reading), wanted).read()
        return {self._roles.group_of(record): at for at, record in enumerate(records)} | {"": 0}


def _gather(known: KnownValues, notes: list[Note], edits: list[list[Edit]]) -> None:
    for note, own in zip(notes, edits, strict=True):
        known.update(note.known)
        for start, end, kind, score, _ in own:
            if kind in REPEATED and score >= SURE:
                known.add(note.text[start:end], kind)


def _edits(pipeline: Pipeline, documents: list[list[Note]]) -> list[list[list[Edit]]]:
    return pipeline.edits(documents)
