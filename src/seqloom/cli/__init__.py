"""The `seqloom` command: a thin way in to the Python interface."""

import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from seqloom.errors import IN_COMMAND, InputError
from seqloom.render.terminal import printable
from seqloom.version import __version__

_MODULES = {
    "check": "data",
    "train": "training",
    "predict": "predicting",
    "evaluate": "predicting",
    "select": "predicting",
    "embed": "predicting",
    "generate": "predicting",
    "redact": "redacting",
    "restore": "redacting",
    "audit": "redacting",
    "policy": "redacting",
    "review": "redacting",
    "compare": "reports",
    "explain": "reports",
    "tour": "reports",
    "serve": "serving",
    "info": "predicting",
    "convert": "data",
    "vectors": "data",
    "quantize": "training",
    "cascade": "training",
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"seqloom {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Train small, fast taggers, classifiers and language models on your own English or Chinese text."""


def _make_app(first_word: str) -> typer.Typer:
    """With only the command that was named, since importing and building the others would delay its first result."""
    # A pretty traceback would print local variables, and so users' text.
    named = first_word in _MODULES
    app = typer.Typer(callback=_root, no_args_is_help=True, add_completion=not named, pretty_exceptions_enable=False)
    for name in [first_word] if named else _MODULES:
        app.command()(resolve_name(f"seqloom.cli.{_MODULES[name]}:{name}"))
    return app


def every_command() -> dict[str, Any]:
    """For the manual's reference."""
    return typer.main.get_command(_make_app("")).commands  # type: ignore[attr-defined]


@contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    """As for Ctrl-C, or unfinished files would stay, and some hold identifiers. The signal then takes its course."""
    received = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
        if received:
            signal.raise_signal(signal.SIGTERM)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A lone surrogate comes out as \udXXX, which is also how JSON writes it.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    token = IN_COMMAND.set(True)
    try:
        with _cleaning_up_on_sigterm():
            _make_app("".join(sys.argv[1:2]))(prog_name="seqloom")
    except InputError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    finally:
        IN_COMMAND.reset(token)
