"""Standard output, which may be a closed pipe or a file on a full disk."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from seqloom.display import console
from seqloom.errors import writing

_to_json = json.JSONEncoder(ensure_ascii=False).encode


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
    sys.stdout.write(_to_json(value) + "\n")


def print_rich(*parts: Any) -> None:
    terminal = console()
    with terminal.capture() as captured:
        for part in parts:
            terminal.print(part)
    sys.stdout.write(captured.get())
