"""The `seqloom` command: a thin way in to the Python interface."""

import io
import sys
from typing import Annotated

import typer

from seqloom.cli.data import check, convert
from seqloom.cli.describing import info
from seqloom.cli.embedding import embed, vectors
from seqloom.cli.evaluating import evaluate
from seqloom.cli.generating import generate
from seqloom.cli.predicting import predict
from seqloom.cli.training import train
from seqloom.display import printable
from seqloom.errors import InputError
from seqloom.version import __version__

# A pretty traceback would print local variables, and so users' text.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (check, train, predict, evaluate, embed, generate, info, convert, vectors):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"seqloom {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Train small, fast taggers, classifiers and language models on your own English or Chinese text."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A lone surrogate comes out as \udXXX, which is also how JSON writes it.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="seqloom")
    except InputError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
