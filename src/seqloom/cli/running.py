"""The commands that use a trained model."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seqloom.api import load
from seqloom.cli import options
from seqloom.cli.output import print_json, print_rich, results
from seqloom.data.files import STANDARD_INPUT, Reading
from seqloom.data.sources import read_file
from seqloom.display import headline, info_table, score_tables, warn
from seqloom.errors import InputError
from seqloom.runtime.folder import Folder
from seqloom.runtime.model import CHUNK_TEXTS, describe, truncation_report


def given_texts(file: Path | None, texts: list[str] | None, reading: Reading) -> Iterable[Any]:
    if texts and file is not None:
        raise InputError(f"{file}: both a file and --text were given. Give one, and quote a text that holds spaces.")
    return texts or read_file(file or STANDARD_INPUT, reading)


def predict(
    model: options.ModelPath,
    file: options.TextFile = None,
    text: options.Texts = None,
    batch_size: Annotated[
        int, Option(min=1, help="How many texts to read ahead; 1 answers each line as it arrives.")
    ] = CHUNK_TEXTS,
    truncate: options.Truncate = None,
    threads: options.Threads = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    text_column: options.TextColumn = None,
) -> None:
    """Print one line of JSON for each text, in order."""
    texts = given_texts(file, text, Reading(format=format, encoding=encoding, text_column=text_column))
    predictor = load(model, threads=threads, truncate=truncate)
    if not text and file is None and sys.stdin.isatty():
        batch_size = 1
    tokens_dropped = texts_cut = 0
    with results():
        for count, result in enumerate(predictor.stream(texts, batch_size=batch_size), 1):
            print_json(result.to_dict())
            if count % batch_size == 0:
                sys.stdout.flush()
            tokens_dropped += result.dropped_tokens
            texts_cut += bool(result.dropped_tokens)
    if texts_cut:
        warn(truncation_report(tokens_dropped, texts_cut))


def evaluate(
    model: options.ModelPath,
    file: Annotated[Path, Argument(help="Data that the model was not trained on.")],
    as_json: options.AsJson = False,
    truncate: options.Truncate = None,
    threads: options.Threads = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    label_separator: options.LabelSeparator = None,
) -> None:
    """Score a model on labelled data, or a language model on text."""
    evaluation = load(model, threads=threads, truncate=truncate).evaluate(
        file,
        format=format,
        encoding=encoding,
        text_column=text_column,
        label_column=label_column,
        label_separator=label_separator,
    )
    with results():
        if as_json:
            print_json(evaluation.to_dict())
        else:
            print_rich(*score_tables(evaluation), headline(evaluation))
    for warning in evaluation.warnings:
        warn(warning)


def info(
    model: options.ModelPath,
    as_json: options.AsJson = False,
    as_toml: Annotated[bool, Option("--toml", help="Print its settings, for `train --config`.")] = False,
) -> None:
    """Say what a model is and how it was trained."""
    description = describe(Folder(model))
    with results():
        if as_json:
            print_json(description)
        elif as_toml:
            for name, value in description["settings"].items():
                sys.stdout.write(f"{name} = ")
                print_json(value)  # TOML writes strings, numbers, truths and lists as JSON does
        else:
            print_rich(info_table(description))
