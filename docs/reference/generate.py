"""Writes the pages in this folder from the code's own help, docstrings and defaults. `make reference` runs it."""

import ast
import dataclasses
import inspect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import seqloom
from seqloom.cli import every_command
from seqloom.errors import TASKS
from seqloom.nn import ENCODERS
from seqloom.training.presets import PRESETS
from seqloom.training.settings import Settings


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _list(entries: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- `{name}`: {meaning}" for name, meaning in entries)


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _parameter(parameter: Any) -> tuple[str, str]:
    is_flag = parameter.opts[0].startswith("-")
    name = "/".join(parameter.opts + parameter.secondary_opts) if is_flag else parameter.name.upper()
    name += f" {parameter.metavar}" if is_flag and parameter.metavar else ""
    if parameter.required and is_flag:
        return name, f"{parameter.help} Required."
    return name, parameter.help + (f" Default: {parameter.default}." if parameter.default else "")


def commands() -> Iterator[str]:
    every = every_command()
    rows = {name: list(map(_parameter, command.params)) for name, command in every.items()}
    uses = Counter(row for own in rows.values() for row in own)
    # Where one flag has several meanings, the commonest is the shared one.
    shared = {flag: help for (flag, help), count in reversed(uses.most_common()) if count > 1}
    yield "# Commands"
    yield (
        "Results go to standard output in UTF-8, and messages to standard error. The exit status is 0 for success, 2 "
        "for input that you can mend, 130 after Ctrl-C, and 1 for anything else."
    )
    for name, command in every.items():
        common = [flag for flag, help in rows[name] if shared.get(flag) == help]
        yield f"## {name}"
        yield f"{command.help} [Shared](#shared-arguments): {_code(common)}."
        if own := [row for row in rows[name] if row[0] not in common]:
            yield _list(own)
    yield "## Shared arguments"
    yield _list(sorted(shared.items()))


def _value(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value).lower()


def _assignments(values: Mapping[str, Any]) -> str:
    return " ".join(f"`{name}={_value(value)}`" for name, value in values.items())


def _changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    return _assignments({name: value for name, value in after.items() if before.get(name, value) != value})


def settings() -> Iterator[str]:
    body = ast.parse(inspect.getsource(Settings)).body[0].body
    about = {
        field.target.id: below.value.value
        for field, below in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }
    by_tasks = defaultdict(list)
    for field in dataclasses.fields(Settings):
        if field.name not in ("options", "given"):
            choices = field.metadata.get("choices") if field.name != "encoder" else None
            meaning = about[field.name] + (f" One of {_code(choices)}." if choices else "")
            by_tasks[field.metadata.get("tasks", TASKS)].append((f"{field.name}={_value(field.default)}", meaning))
    yield "# Settings"
    yield "Give a setting as `--set key=value`, in a `--config` file, or as a keyword. Each is shown with its default."
    for tasks, rows in by_tasks.items():
        yield "## For every task" if tasks == TASKS else f"## For {' and '.join(tasks)}"
        yield _list(rows)
    words, characters = (Settings.for_task("lm", {"unit": unit}).to_dict("lm") for unit in ("word", "char"))
    yield (
        f"A language model's defaults differ: {_changes(vars(Settings()), words | {'unit': 'char'})}. "
        f"With {_changes(words, characters).replace('` ', '`, it also has ', 1)}."
    )
    tagger, classifier = (Settings.for_task(task, {}).to_dict(task) for task in ("tag", "classify"))
    yield f"A classifier's defaults differ from a tagger's: {_changes(classifier | tagger, classifier)}."
    yield "## Presets"
    rows = [
        (f"`{name}`", *((_assignments(own[task]) or "defaults") if task in own else "none" for task in TASKS))
        for name, own in PRESETS.items()
    ]
    yield _table(["Preset", *TASKS], rows)
    by_class = defaultdict(list)
    for name, family in ENCODERS.items():
        by_class[getattr(family.build, "func", family.build)].append(name)
    for kind, names in by_class.items():
        family, options = ENCODERS[names[0]], Settings.for_task("classify", {"encoder": names[-1]}).options
        yield f"## Encoder: {', '.join(names)}"
        yield inspect.getdoc(kind)
        yield f"Defaults: {_assignments(options | family.training)}." + (
            f" In a language model: {_assignments(family.language)}." if family.language else ""
        )


def _signature(function: Any) -> str:
    signature = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    return str(inspect.Signature(parameters))


def _members(kind: type) -> Iterator[tuple[str, str]]:
    for name, member in vars(kind).items():
        if not name.startswith("_") and (isinstance(member, property) or inspect.isfunction(member)) and member.__doc__:
            call = name if isinstance(member, property) else name + _signature(member)
            yield call, " ".join(member.__doc__.split())


def python() -> Iterator[str]:
    named = {name: getattr(seqloom, name) for name in seqloom.__all__ if not name.startswith("_")}
    with_methods = ("Model", "Redactor", "TextStream")
    yield "# Python"
    yield (
        "The names that `seqloom`, `seqloom.nn` and the integrations export are the public interface, and every other "
        "module may change. Each command has a call, whose keywords are [its flags](commands.md). Data is a path, "
        "several paths, a data frame, or any iterable of rows. Results print readably, in a notebook too."
    )
    for name, value in named.items():
        if inspect.isfunction(value) or name in with_methods:
            yield f"## {name}"
            if inspect.isfunction(value) or name == "Redactor":
                yield f"`seqloom.{name}{_signature(value)}`"
            yield inspect.getdoc(value)
            if name in with_methods:
                yield _list(_members(value))
    yield "## Results and errors"
    rows = []
    for name, kind in named.items():
        if inspect.isclass(kind) and name not in with_methods:
            fields = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
            fields = [each for each in fields or getattr(kind, "_fields", ()) if not each.startswith("_")]
            # A dataclass with no docstring is given its signature as one.
            summary = "" if kind.__doc__.startswith(f"{name}(") else " ".join(kind.__doc__.split("\n\n")[0].split())
            rows.append((name, f"{summary} {_code(fields)}".strip()))
    yield _list(rows)


def pages() -> dict[Path, str]:
    notice = "<!-- Written by `make reference`. Edit the code, not this page. -->"
    return {
        Path(__file__).with_name(f"{write.__name__}.md"): "\n\n".join([notice, *write()]) + "\n"
        for write in (commands, settings, python)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
