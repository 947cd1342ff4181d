"""A model's results for every row of some files, as lines of JSON or as new columns."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from seqloom.data.example import Example
from seqloom.data.formats.registry import BY_NAME, by_suffix
from seqloom.data.opening import open_file
from seqloom.data.records.tables import Row, Table, size_of
from seqloom.data.sources import examples_of
from seqloom.data.writing import check_rows_file, is_table, write_table
from seqloom.errors import InputError
from seqloom.io.files import DataFile
from seqloom.io.output import json_line, open_text
from seqloom.io.staging import staged
from seqloom.jobs.inputs import check_distinct
from seqloom.jobs.job import HELD_BYTES, Chunk, Job, Plan, describe_model, running
from seqloom.jobs.tabulating import as_cells, as_table, kind_of, with_results
from seqloom.runtime.chunks import READ_AHEAD, chunked
from seqloom.runtime.engines.base import Engine, truncation_report

_Answered = Iterator[tuple[list[Row], Any]]


def open_input(file: DataFile, texts: list[str] | None) -> Iterator[Example] | Table:
    return (Example(text, f"text {number}") for number, text in enumerate(texts, 1)) if texts else open_file(file)


def _writes_folder(plan: Plan) -> bool:
    return plan.out is not None and plan.inputs.are_several and (not plan.out.suffix or plan.out.is_dir())


def predict_files(plan: Plan, model: Engine[Any], *, min_score: float, reading: dict[str, Any]) -> Job:
    paths, out, kind = plan.inputs.paths, plan.out, kind_of(model)
    protected = [model.folder.path, *plan.inputs.given]
    names = [_name_of_results(name) for name in plan.inputs.names()] if _writes_folder(plan) else []
    if names:
        check_distinct(paths, names)
    for name in names or filter(None, [out]):
        check_rows_file(name)
    owns = set(names).__contains__ if names else None
    staging = out and staged(out, overwrite=plan.overwrite, inputs=protected, owns=owns, resume=plan.resume)
    # For each file: the kind of its new columns, if it is written as a table.
    kinds = [kind if is_table(name) else None for name in names or [out or Path()] * len(paths)]
    work = partial(_answer, model.predictor(min_score))

    with staging or nullcontext() as stage, running(plan, stage, protected) as job:
        unfinished = stage.path if stage else None
        settings = {"min_score": min_score, "truncate": model.truncate, **reading}
        job.record = {"command": "predict", "model": describe_model(model), "settings": settings}
        chunk_size = min(plan.read_ahead or READ_AHEAD, READ_AHEAD)
        job.remember({"the model": model.folder.fingerprint, "a setting": [settings, kinds, chunk_size]})

        def sources() -> Iterator[tuple[Table | None, DataFile, Iterator[Chunk]]]:
            for path, own_kind in zip(paths, kinds, strict=True):
                file = DataFile(path, model.reading(reading))
                file.reject = job.reject
                opened = open_input(file, plan.inputs.texts)
                if own_kind is None:
                    chunks = chunked(examples_of(opened), chunk_size)
                    yield None, file, (Chunk([None, chunk], len(chunk)) for chunk in chunks)
                else:
                    table = opened if isinstance(opened, Table) else as_table(opened)
                    yield table, file, _with_rows(table, own_kind, chunk_size)

        parts = ((table, _counted(job, own)) for table, own in job.answers(work, sources()))
        if unfinished and names:
            for name, part in zip(names, parts, strict=True):
                (unfinished / name).parent.mkdir(parents=True, exist_ok=True)
                _write(iter([part]), kind, unfinished / name)
        else:
            _write(parts, kind, unfinished)
    if job.counts["texts_truncated"]:
        job.warnings.append(truncation_report(job.counts["tokens_dropped"], job.counts["texts_truncated"]))
    return job


def _name_of_results(name: Path) -> Path:
    keeps_name = is_table(name) or by_suffix(name) is BY_NAME["jsonl"]
    return name if keeps_name else name.with_name(f"{name.name}.jsonl")


def _with_rows(table: Table, kind: str, size: int) -> Iterator[Chunk]:
    read: deque[Row] = deque()
    held = 0

    def examples() -> Iterator[Example]:
        nonlocal held
        for row in table.rows:
            read.append(row)
            held += size_of(row.values)
            yield row.example

    chunks = chunked(examples(), size, is_full=lambda: held > HELD_BYTES)
    for chunk in chunks:
        held = 0
        yield Chunk([kind, chunk], len(chunk), [read.popleft() for _ in chunk])


def _answer(predict: Callable[[list[Example]], list[Any]], chunk: list[Any]) -> list[Any]:
    """The workers write the JSON too, or the one process that gathers it would hold them up."""
    kind, examples = chunk
    found = predict(examples)
    written = as_cells(kind, found) if kind else "".join([json_line(result.to_dict()) for result in found])
    return [written, len(found), [result.dropped_tokens for result in found if result.dropped_tokens]]


def _counted(job: Job, answered: Iterable[tuple[Any, Any]]) -> _Answered:
    for rows, (written, texts, dropped) in answered:
        job.counts["texts"] += texts
        if dropped:
            job.counts.update(texts_truncated=len(dropped), tokens_dropped=sum(dropped))
        yield rows, written


def _write(parts: Iterator[tuple[Table | None, _Answered]], kind: str, path: Path | None) -> None:
    """One output, from one file or from several."""
    first, answered = next(parts)
    if first is None or path is None:
        with open_text(path) if path else nullcontext(sys.stdout) as file:
            for _, lines in chain(answered, chain.from_iterable(own for _, own in parts)):
                file.write(lines)
                if path is None:
                    file.flush()
        return

    def rows() -> Iterator[tuple[Row, list[Any]]]:
        for table, own in chain([(first, answered)], parts):
            assert table is not None
            for given, cells in own:
                if (table.columns, table.style.get("schema")) != (first.columns, first.style.get("schema")):
                    raise InputError(
                        f"{given[0].example.place}: its columns are not those of the first file, so they make no one "
                        "table. Give --out a folder's name, or a .jsonl file."
                    )
                yield from zip(given, cells, strict=True)

    write_table(with_results(first, kind, rows()), path)
