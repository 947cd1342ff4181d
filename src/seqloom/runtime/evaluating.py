"""`evaluate`: a model's scores, perhaps beside an older model's, and the files that show its mistakes."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from seqloom.data.records.tables import Sheet
from seqloom.data.renaming import new_name
from seqloom.data.sources import Source, paths_in
from seqloom.data.writing import check_rows_file, is_table, write_rows, write_table
from seqloom.errors import InputError
from seqloom.evaluation.against import with_older
from seqloom.evaluation.diagnosis import PRECISIONS
from seqloom.evaluation.metrics import Evaluation
from seqloom.evaluation.page import page_of
from seqloom.io.reading import Reading
from seqloom.io.staging import staged
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.labeller import Labeller


def evaluate(
    model: Engine[Any],
    data: Source,
    reading: Reading,
    *,
    errors: Path | None,
    report: Path | None,
    older: Engine[Any] | None,
    precision: float | None,
    overwrite: bool,
) -> Evaluation:
    if not isinstance(model, Labeller):
        for flag, given in {"errors": errors, "report": report, "against": older, "precision": precision}.items():
            if given is not None:
                raise InputError(f"--{flag}: a language model makes no mistakes to list. `predict` scores each line.")
        return model.evaluate(data, reading)
    if older is not None and not (isinstance(older, Labeller) and older.kind == model.kind):
        raise InputError(
            f"--against: {older.folder.name} gives another kind of answer. Name a model for the same task."
        )
    if precision is not None and not 0 < precision <= 1:
        raise InputError(f"--precision: {precision} is not a share. Give one up to 1, such as 0.95.")
    if errors:
        check_rows_file(errors)
    inputs = [*(each.folder.path for each in (model, older) if each), *paths_in(data)]
    with ExitStack() as stack:
        stages = {
            flag: stack.enter_context(staged(path, overwrite=overwrite, inputs=inputs, flag=flag))
            for flag, path in (("--errors", errors), ("--report", report))
            if path
        }
        corpus = model.labelled(data, reading)
        evaluation, new = model.examine(corpus, PRECISIONS if precision is None else [precision])
        if older is not None:
            # The labels may have been renamed since, as those of the data are.
            names = {each: new_name(each, reading.relabel or {}, per_word=False) for each in older.labels}
            old = [each.renamed(names) for each in older.predictions(corpus.examples)]
            evaluation = with_older(evaluation, corpus.examples, new, old, kind=model.kind, name=_name(older))
        if errors:
            _write_mistakes(evaluation.mistakes or [], stages["--errors"].path)
        if report:
            stages["--report"].path.write_bytes(page_of(evaluation, _name(model)).encode())
    return evaluation


def _name(model: Engine[Any]) -> str:
    return "the model" if model.is_temporary else Path(model.folder.name).name


def _write_mistakes(mistakes: list[dict[str, Any]], path: Path) -> None:
    if not is_table(path):
        write_rows(mistakes, path)
        return
    names = mistakes[0] if mistakes else ("score", "expected", "predicted", "text", "place", "id")
    columns = {name: float if name in ("score", "start", "end") else str for name in names}
    write_table(Sheet([], columns, (list(mistake.values()) for mistake in mistakes)), path)
