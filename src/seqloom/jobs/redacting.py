"""The records of some files, on their way through a redactor."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from seqloom.data.files import DataFile
from seqloom.errors import InputError
from seqloom.jobs.job import Chunk, Job, describe_model
from seqloom.redact.files.records import Container, Record
from seqloom.redact.finding import Note
from seqloom.redact.redactor import Redactor
from seqloom.redact.rewriting import Roles, replace_texts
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


class Redaction:
    def __init__(self, job: Job, redactor: Redactor, roles: Roles, *, policy: str, flags: dict[str, Any]) -> None:
        self._job, self._redactor, self._roles = job, redactor, roles
        self.kinds = Counter[str]()
        rules, models = redactor._policy.to_dict(), list(map(describe_model, redactor._models))
        settings = flags | {name: value for name, value in vars(roles).items() if value}
        job.remember(
            {
                "a model": [each["fingerprint"] for each in models],
                "the policy": rules,
                "the key": redactor._replace.key_check,
                "a setting": settings,
            }
        )
        # A manifest may travel with the output, and the lists may hold identifiers.
        lengths = {name: sum(map(len, rules[name].values())) for name in ("deny", "patterns")}
        shown = {"name": policy, **rules, "allow": len(rules["allow"]), **lengths}
        job.record = {"command": "redact", "models": models, "policy": shown, "settings": settings}
        job.record["identifiers"] = self.kinds

    def results(self, containers: Iterable[Container]) -> Iterator[tuple[Container, Batches]]:
        sources = ((container, container.file, self._chunks(container)) for container in containers)
        for container, answered in self._job.answers(partial(_redact, self._redactor), sources):
            yield container, (self._by_record(records, groups, found) for (records, groups), found in answered)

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

    def _chunks(self, container: Container) -> Iterator[Chunk]:
        """Workers see only the texts."""
        for batch in self._batches(container):
            members: dict[str | int, list[int]] = {}
            for at, (record, _) in enumerate(batch):
                members.setdefault(self._roles.group_of(record) or at, []).append(at)
            groups, records = list(members.values()), [record for record, _ in batch]
            documents = [[note for at in own for note in batch[at][1]] for own in groups]
            yield Chunk(documents, sum(bool(record.cells) for record in records), (records, groups))

    def _batches(self, container: Container) -> Iterator[list[tuple[Record, list[Note]]]]:
        """None parts a group. They depend on the input alone, so any number of workers gives the same bytes."""
        last_rows = self._last_rows(container)
        batch, characters, open_until = [], 0, 0
        for at, record in enumerate(container.read()):
            try:
                batch.append((record, list(self._roles.notes(record))))
            except InputError as error:
                container.file.set_aside(error, container.file.reject and container.as_given(record))
                continue
            characters += sum(len(cell.text) for cell in record.cells.values())
            open_until = max(open_until, last_rows.get(self._roles.group_of(record), 0))
            if at >= open_until and (len(batch) >= _BATCH_RECORDS or characters >= CHUNK_CHARACTERS):
                yield batch
                batch, characters = [], 0
        if batch:
            yield batch

    def _last_rows(self, container: Container) -> dict[str, int]:
        """A group's rows may lie apart, so a first pass notes where each group ends."""
        if self._roles.group is None or container.name == "text":
            return {}
        wanted = container.wanted._replace(reject=container.wanted.reject and (lambda error, row: None))
        records = type(container)(DataFile(container.file.path, wanted.reading), wanted).read()
        return {self._roles.group_of(record): at for at, record in enumerate(records)} | {"": 0}


def _redact(redactor: Redactor, documents: list[list[Note]]) -> list[list[tuple[str, list[Any]]]]:
    return [
        [(each.text, [(span.start, span.end, span.label, span.score) for span in each.spans]) for each in document]
        for document in redactor._redact(documents)
    ]


def findings(batches: Batches) -> Iterator[dict[str, Any]]:
    for record, own in (each for batch in batches for each in batch):
        for (column, (text, _)), answer in zip(record.cells.items(), own, strict=True):
            named = {"id": record.id, "column": column if len(own) > 1 else None}
            spans = [ScoredSpan(start, end, kind, text[start:end], score) for start, end, kind, score in answer.spans]
            row = {key: value for key, value in named.items() if value is not None}
            yield row | {"text": text, "spans": [span.to_dict() for span in spans]}


def redacted(batches: Batches, container: Container, vault: "Vault | None") -> Iterator[Record]:
    for batch in batches:
        for record, own in batch:
            replace_texts(record, [answer.text for answer in own], container.name, vault)
        if vault:
            vault.commit()
        yield from (record for record, _ in batch)
