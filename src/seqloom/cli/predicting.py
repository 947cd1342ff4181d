"""The `predict` command."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from seqloom.api import load
from seqloom.cli import options
from seqloom.cli.output import check_rows_file, print_json, results, write_json_lines
from seqloom.data.example import Example
from seqloom.data.files import STANDARD_INPUT, DataFile
from seqloom.data.formats.choice import open_file
from seqloom.data.formats.tables import Table
from seqloom.data.reading import Reading
from seqloom.data.sources import examples_of
from seqloom.data.writers.tables import is_table, write_table
from seqloom.display import printable, warn
from seqloom.errors import InputError, counted, writing
from seqloom.runtime.model import READ_AHEAD, Model, truncation_report
from seqloom.runtime.staging import staged_file
from seqloom.runtime.tabulating import as_table, with_results


def check_one_input(file: Path | None, texts: list[str] | None) -> None:
    if texts and file is not None:
        raise InputError(f"{file}: both a file and --text were given. Give one, and quote a text that holds spaces.")


def open_input(file: Path | None, texts: list[str] | None, reading: Reading) -> Iterator[Example] | Table:
    if texts:
        return (Example(text, f"text {number}") for number, text in enumerate(texts, 1))
    return open_file(DataFile(file or STANDARD_INPUT, reading))


class _Run:
    """A model's results, counted as they pass."""

    def __init__(self, model: Model[Any], **choices: Any) -> None:
        self._model, self._choices = model, choices
        self.texts = self.texts_cut = self.tokens_dropped = 0

    def __call__(self, examples: Iterable[Any]) -> Iterator[Any]:
        for result in self._model.stream(examples, **self._choices):
            self.texts += 1
            self.texts_cut += bool(result.dropped_tokens)
            self.tokens_dropped += result.dropped_tokens
            yield result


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
            for result in run(examples_of(open_input(file, text, predictor._reading(reading)))):
                print_json(result.to_dict())
                if run.texts % batch_size == 0:
                    sys.stdout.flush()
    else:
        check_rows_file(out)
        inputs = [model, *filter(None, [file])]
        with staged_file(out, overwrite=overwrite, inputs=inputs) as unfinished, writing(out):
            opened = open_input(file, text, predictor._reading(reading))
            if is_table(out):
                table = opened if isinstance(opened, Table) else as_table(opened)
                write_table(with_results(table, predictor, run), unfinished)
            else:
                write_json_lines((result.to_dict() for result in run(examples_of(opened))), unfinished)
        print(f"Saved {printable(str(out))}: {counted(run.texts, 'row')}.", file=sys.stderr)
    if run.texts_cut:
        warn(truncation_report(run.tokens_dropped, run.texts_cut))
