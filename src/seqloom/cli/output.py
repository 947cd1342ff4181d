"""Where results go: standard output, which may be a closed pipe or a full disk, or a file of rows."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from seqloom.data.files import suffix_of
from seqloom.data.writers.output import json_line, open_text
from seqloom.data.writers.tables import check_writable, is_table
from seqloom.display.terminal import console
from seqloom.errors import InputError, writing


@contextmanager
def results() -> Iterator[None]:
    """Wraps the printing of a command's results."""
    with writing("standard output"):
        try:
            try:
                yield
            finally:
                sys.stdout.flush()
        except OSError as error:
            # Python flushes once more as it exits, and would fail again, aloud.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                raise typer.Exit from error
            raise


def print_json(value: Any) -> None:
    sys.stdout.write(json_line(value))


def print_rich(*parts: Any) -> None:
    terminal = console()
    with terminal.capture() as captured:
        for part in parts:
            terminal.print(part)
    sys.stdout.write(captured.get())


def check_rows_file(path: Path) -> None:
    """Before the work, that rows can be written under this name."""
    if not is_table(path) and suffix_of(path) not in (".jsonl", ".ndjson", ".json"):
        raise InputError(
            f"{path}: the name does not tell the format. End it in .csv, .tsv, .xlsx, .parquet or .jsonl. "
            "`seqloom convert` turns JSON Lines into other formats."
        )
    check_writable(path)


def write_json_lines(rows: Iterable[Any], path: Path) -> None:
    with open_text(path) as file:
        file.writelines(map(json_line, rows))
