"""A model's results for every row of some files, as lines of JSON or as new columns."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from seqloom.data.example import Example
from seqloom.data.files import DataFile, suffix_of
from seqloom.data.formats.choice import open_file
from seqloom.data.formats.tables import Row, Table
from seqloom.data.sources import examples_of
from seqloom.data.writers.output import json_line, open_text
from seqloom.data.writers.tables import check_writable, is_table, write_table
from seqloom.errors import InputError, writing
from seqloom.jobs.inputs import check_distinct
from seqloom.jobs.job import Chunk, Job, Plan, describe_model, running
from seqloom.runtime.chunks import READ_AHEAD, chunked
from seqloom.runtime.model import Model
from seqloom.runtime.staging import staged_file, staged_folder
from seqloom.runtime.tabulating import as_cells, as_table, kind_of, with_results

_Answered = Iterator[tuple[list[Row], Any]]


def open_input(file: DataFile, texts: list[str] | None) -> Iterator[Example] | Table:
    return (Example(text, f"text {number}") for number, text in enumerate(texts, 1)) if texts else open_file(file)


def writes_folder(plan: Plan) -> bool:
    return plan.out is not None and plan.inputs.are_several and (not plan.out.suffix or plan.out.is_dir())


def predict_files(
    plan: Plan, model: Model[Any], *, texts: list[str] | None, min_score: float, reading: dict[str, Any]
) -> Job:
    paths, out, kind = plan.inputs.paths, plan.out, kind_of(model)
    protected = [model._folder.path, *plan.inputs.given]
    stage: AbstractContextManager[Path | None] = nullcontext()
    names = [_name_of_results(name) for name in plan.inputs.names()] if writes_folder(plan) else []
    if out and names:
        check_distinct(paths, names)
        for name in names:
            check_writable(name)
        stage = staged_folder(out, set(names).__contains__, overwrite=plan.overwrite, inputs=protected)
    elif out:
        stage = staged_file(out, overwrite=plan.overwrite, inputs=protected)
    # For each file: the kind of its new columns, if it is written as a table.
    kinds = [kind if is_table(name) else None for name in names or [out or Path()] * len(paths)]
    work = partial(_answer, model._predictor(min_score))

    with stage as unfinished, writing(out) if out else nullcontext(), running(plan, protected) as job:
        settings = {"min_score": min_score, "truncate": model._truncate, **reading}
        job.record = {"command": "predict", "model": describe_model(model), "settings": settings}
        chunk_size = min(plan.read_ahead or READ_AHEAD, READ_AHEAD)
        job.remember({"the model": model._folder.fingerprint, "a setting": [settings, kinds, chunk_size]})

        def sources() -> Iterator[tuple[Table | None, DataFile, Iterator[Chunk]]]:
            for path, own_kind in zip(paths, kinds, strict=True):
                file = DataFile(path, model._reading(reading))
                file.reject = job.reject
                opened = open_input(file, texts)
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
    return job


def _name_of_results(name: Path) -> Path:
    keeps_name = is_table(name) or suffix_of(name) in (".jsonl", ".ndjson")
    return name if keeps_name else name.with_name(f"{name.name}.jsonl")


def _with_rows(table: Table, kind: str, size: int) -> Iterator[Chunk]:
    read: deque[Row] = deque()

    def examples() -> Iterator[Example]:
        for row in table.rows:
            read.append(row)
            yield row.example

    return (Chunk([kind, chunk], len(chunk), [read.popleft() for _ in chunk]) for chunk in chunked(examples(), size))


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
