"""Arguments and flags that several commands share."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seqloom.data.formats.registry import names_that
from seqloom.errors import InputError
from seqloom.io.reading import Reading

INTERRUPTED = 130

ModelPath = Annotated[
    str, Argument(metavar="MODEL", help="A folder that `seqloom train` wrote, builtin:ner, or a Hugging Face name.")
]
Task = Annotated[str, Argument(help="tag (entities, parts of speech), classify, or lm (a language model).")]
DataFiles = Annotated[list[Path], Argument(help="Files or folders of labelled data; for lm, plain text too.")]
TextFile = Annotated[Path | None, Argument(help="The texts; by default, standard input, one a line.")]
_JOBS = "Big jobs"
Resume = Annotated[bool, Option("--resume", help="Go on with a job that was stopped.", rich_help_panel=_JOBS)]
Rejects = Annotated[
    Path | None, Option(help="Put bad rows in this .jsonl file, and go on past them.", rich_help_panel=_JOBS)
]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Compute on Ray: local, auto or HOST:PORT.", rich_help_panel=_JOBS)
]
Texts = Annotated[list[str] | None, Option("--text", help="A text, in place of a file. May be repeated.")]
OverwriteFile = Annotated[bool, Option("--overwrite", help="Replace the file that is to be written.")]
Threads = Annotated[int | None, Option(help="How many threads to compute on; by default, one for each core.")]
Truncate = Annotated[int | None, Option(help="Read only this many tokens of each text, and report the rest.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]

ReadingFlags = dict[str, Any]
"""The arguments of `Reading` that the user gave."""
Command = Callable[..., None]

_TEXT_FLAGS = {
    "format": (
        str,
        f"One of {names_that(lambda each: each.read)}; by default, by the file's name and first lines.",
    ),
    "encoding": (str, "UTF-8 by default; cp950 for Big5, gb18030 for GBK."),
    "sheet": (str, "The name or number of an Excel sheet."),
    "text_column": (list[str], "The name or number of the text's column or key. Repeat it to join several."),
}
_LABEL_FLAGS = {
    "label_column": (str, "The name or number of the labels' column or key."),
    "label_separator": (str, "What parts several labels in one cell, such as '|'."),
    "label_names": (str, "What the labels 0, 1, 2 stand for: names parted by commas, or a file of them."),
    "relabel": (list[str], "OLD=NEW renames a label, and OLD= drops it. OLD may end in *. May be repeated."),
}


def reads(*, labels: bool) -> Callable[[Command], Command]:
    """Give a command the flags for reading files. It gets them together, as its argument `reading`."""
    flags = _TEXT_FLAGS | (_LABEL_FLAGS if labels else {})

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            reading = {name: value for name in flags if (value := arguments.pop(name)) is not None}
            if "relabel" in reading:
                reading["relabel"] = dict(parse_change("--relabel", change) for change in reading["relabel"])
            command(**arguments, reading=reading)

        parameters = [each for each in inspect.signature(command).parameters.values() if each.name != "reading"]
        for name, (kind, help) in flags.items():
            flag = Annotated[kind | None, Option(help=help, rich_help_panel="Reading files")]  # type: ignore[valid-type]
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag))
        # Typer reads a command's flags from these two.
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate


def parse_change(flag: str, change: str) -> tuple[str, str]:
    old, equals, new = change.partition("=")
    if not equals:
        raise InputError(f"{flag} {change}: there is no new name. Write OLD=NEW, or OLD= to drop the label.")
    return old.strip(), new.strip()


def parse_assignments(assignments: list[str] | None, *, taken: Collection[str]) -> dict[str, str]:
    settings = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        name = name.strip().replace("-", "_")
        if not equals:
            raise InputError(f"--set {assignment}: there is no value. Write KEY=VALUE, such as --set layers=2.")
        if name in taken or name in (field.name for field in fields(Reading)):
            raise InputError(f"--set {assignment}: use --{name.replace('_', '-')} alone for this.")
        settings[name] = value
    return settings
