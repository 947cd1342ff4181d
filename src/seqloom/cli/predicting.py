"""The `predict` command."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Option

from seqloom.api import load
from seqloom.cli import options
from seqloom.cli.output import check_rows_file, results
from seqloom.data.example import Example
from seqloom.data.files import STANDARD_INPUT, DataFile
from seqloom.data.formats.choice import open_file
from seqloom.data.formats.tables import Table
from seqloom.data.reading import Reading
from seqloom.data.sources import examples_of
from seqloom.data.writers.output import json_line, open_text
from seqloom.data.writers.tables import is_table, write_table
from seqloom.display.terminal import printable, warn
from seqloom.errors import InputError, counted, writing
from seqloom.runtime.chunks import READ_AHEAD, chunked, chunks_ahead
from seqloom.runtime.model import Model, truncation_report
from seqloom.runtime.processes import farm_out
from seqloom.runtime.staging import staged_file
from seqloom.runtime.tabulating import as_table, with_results


def check_one_input(file: Path | None, texts: list[str] | None) -> None:
    if texts and file is not None:
        raise InputError(f"{file}: both a file and --text were given. Give one, and quote a text that holds spaces.")


def open_input(file: Path | None, texts: list[str] | None, reading: Reading) -> Iterator[Example] | Table:
    if texts:
        return (Example(text, f"text {number}") for number, text in enumerate(texts, 1))
    return open_file(DataFile(file or STANDARD_INPUT, reading))


class _Answered(NamedTuple):
    results: Any
    dropped_tokens: list[int]


def _answer(predict: Callable[[list[Example]], list[Any]], finish: Callable[..., Any], chunk: Any) -> _Answered:
    found = predict(chunk)
    return _Answered(finish(found), [result.dropped_tokens for result in found])


def _as_lines(found: list[Any]) -> str:
    return "".join([json_line(result.to_dict()) for result in found])


class _Run:
    """A model's results, counted as they pass."""

    def __init__(self, model: Model[Any], *, batch_size: int, min_score: float) -> None:
        self._predict, self._threads, self._batch_size = model._predictor(min_score), model._threads, batch_size
        self.texts = self.texts_cut = self.tokens_dropped = 0

    def results(self, examples: Iterable[Example]) -> Iterator[Any]:
        return chain.from_iterable(self._by_chunk(examples, list))

    def lines(self, examples: Iterable[Example]) -> Iterator[str]:
        """The workers write the JSON too, or the one process that gathers it would hold them up."""
        return self._by_chunk(examples, _as_lines)

    def _by_chunk(self, examples: Iterable[Example], finish: Callable[[list[Any]], Any]) -> Iterator[Any]:
        work, size = partial(_answer, self._predict, finish), self._batch_size
        for found, dropped in farm_out(work, chunked(examples, size), threads=self._threads, ahead=chunks_ahead(size)):
            self.texts += len(dropped)
            self.texts_cut += sum(map(bool, dropped))
            self.tokens_dropped += sum(dropped)
            yield found


@options.reads(labels=False)
def predict(
    model: options.ModelPath,
    file: options.TextFile = None,
    text: options.Texts = None,
    out: Annotated[
        Path | None,
        Option(help="Write the input table with the results as new columns (.csv, .tsv, .xlsx, .parquet), or .jsonl."),
    ] = None,
    overwrite: options.OverwriteFile = False,
    min_score: Annotated[float, Option(help="Leave out spans and labels that score less than this.")] = 0,
    batch_size: Annotated[
        int, Option(min=1, help="How many texts to read ahead; 1 answers each line as it arrives.")
    ] = READ_AHEAD,
    truncate: options.Truncate = None,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Print one line of JSON for each text, in order."""
    check_one_input(file, text)
    predictor = load(model, threads=threads, truncate=truncate)
    if not text and file is None and sys.stdin.isatty():
        batch_size = 1
    run = _Run(predictor, batch_size=batch_size, min_score=min_score)
    if out is None:
        with results():
            for lines in run.lines(examples_of(open_input(file, text, predictor._reading(reading)))):
                sys.stdout.write(lines)
                sys.stdout.flush()
    else:
        check_rows_file(out)
        inputs = [model, *filter(None, [file])]
        with staged_file(out, overwrite=overwrite, inputs=inputs) as unfinished, writing(out):
            opened = open_input(file, text, predictor._reading(reading))
            if is_table(out):
                table = opened if isinstance(opened, Table) else as_table(opened)
                write_table(with_results(table, predictor, run.results), unfinished)
            else:
                with open_text(unfinished) as written:
                    written.writelines(run.lines(examples_of(opened)))
        print(f"Saved {printable(str(out))}: {counted(run.texts, 'row')}.", file=sys.stderr)
    if run.texts_cut:
        warn(truncation_report(run.tokens_dropped, run.texts_cut))
