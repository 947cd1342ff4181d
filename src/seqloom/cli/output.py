"""Results go to standard output, which may be a closed pipe or a full disk, and messages to standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from seqloom.api.summary import Summary
from seqloom.errors import writing
from seqloom.io.output import json_line
from seqloom.render.blocks import Block, Line, Section
from seqloom.render.results import Readable, blocks_of
from seqloom.render.terminal import drawn, printable, warn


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


def show(*parts: Readable | Block | Section) -> None:
    with results():
        sys.stdout.write(
            drawn(each for part in parts for each in (blocks_of(part) if isinstance(part, Readable) else [part]))
        )


def answer(result: Any, *, as_json: bool) -> None:
    if as_json:
        with results():
            print_json(result.to_dict())
    else:
        show(result)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def conclude(summary: Summary, *, is_result: bool = False) -> None:
    """On standard error, unless it is all that the command gives."""
    if is_result:
        show(summary)
    for line in () if is_result else blocks_of(summary):
        assert isinstance(line, Line)
        tell(line.text)
    warn_of(summary.warnings)


def warn_of(warnings: Iterable[str]) -> None:
    for warning in warnings:
        warn(warning)
