"""Errors that the user can mend. Each message says where, what, and what to do next."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path

TASKS = ("tag", "classify", "lm")
CONFIDENTIAL = ContextVar("confidential", default=False)
"""While this is set, no message may quote a file's contents."""
WITHHELD = "[withheld]"
IN_COMMAND = ContextVar("in_command", default=False)
"""Set by the `seqloom` command. Otherwise, a program is calling."""

_FLAG = re.compile(
    r"""(?<!\w)'[^']*'(?!\w) | `[^`]*`  # the user's own text, and whole commands, stay as they are
    | (?<![^\s(]) --(?: set[ ](?P<setting> \w+=[\w.-]*\w )
                     | (?P<name> [a-z][a-z0-9-]*\b ) (?![./]\w)
                       (?: [ ](?P<value> research|none|cpu|cuda|lines|utf-[\w-]+ )\b )? )""",
    re.VERBOSE,
)
_ARGUMENTS = {"no-builtin": "builtin=False", "teacher-label": "teacher_labels", "json": "to_dict()"} | {
    name: f"{name}=True" for name in ("overwrite", "resume", "findings", "pooled", "rename")
}


def worded(message: str) -> str:
    """Messages are written with flags, such as --text-column. A program is told of the arguments that they become."""

    def argument(found: re.Match[str]) -> str:
        if not (name := found["name"]):
            return f"`{found['setting']}`" if found["setting"] else found[0]
        return f"`{_ARGUMENTS.get(name, name.replace('-', '_'))}{f'={value!r}' if (value := found['value']) else ''}`"

    return message if IN_COMMAND.get() else _FLAG.sub(argument, message)


class InputError(ValueError):
    """A file, a setting or a model is not usable as given. The command line exits with status 2."""

    def __str__(self) -> str:
        return worded(super().__str__())


class MissingExtraError(InputError, ImportError):
    """A feature needs packages that the core install leaves out."""


class DivergenceError(InputError):
    """Training's loss is no longer finite."""


class TrainingWarning(UserWarning):
    """The model was saved, but may not be what its owner hopes."""


def require_extra(work: str, extra: str, packages: Iterable[str]) -> None:
    for package in packages:
        try:
            found = find_spec(package)
        except ImportError:  # an import hook's way of saying no
            found = None
        if found is None:
            raise MissingExtraError(
                f"{work} needs the '{extra}' extra ({package} is not installed). In a clone of seqloom, run "
                f'pip install ".[{extra}]"; from elsewhere, pip install "seqloom[{extra}] @ git+URL" '
                "with the repository's URL."
            )


def check_task(task: str) -> None:
    if task not in TASKS:
        raise InputError(f"'{task}' is not a task. {offer(task, TASKS)}")


def require_segmenter() -> None:
    require_extra("Cutting Chinese into words", "chinese", ["rjieba", "opencc"])


def excerpt(value: object) -> str:
    """A piece of the user's data, for a message."""
    return WITHHELD if CONFIDENTIAL.get() else f"{value!r:.80}"


def cause_of(error: Exception) -> str:
    """A library's own message may quote the data."""
    return type(error).__name__ if CONFIDENTIAL.get() else str(error)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def offer(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a mistyped word, or else lists them all."""
    names = list(choices)
    nearest = get_close_matches(word, names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Name `path` when a write fails; the system's own error for a full disk names no file."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: cannot write: {error.strerror or error}. "
            "Free some space or choose a place that you can write to, then run again."
        ) from error


@contextmanager
def confidential() -> Iterator[None]:
    """No identifier may reach a message. Ours quote no text in here, and of any other only the type gets out."""
    token = CONFIDENTIAL.set(True)
    try:
        yield
    except (InputError, OSError) as error:
        error.__cause__, error.__suppress_context__ = None, True
        raise
    except Exception as error:
        withheld = RuntimeError(f"{type(error).__name__}, whose message is withheld in case it quotes a text.")
        raise withheld.with_traceback(error.__traceback__) from None
    finally:
        CONFIDENTIAL.reset(token)
