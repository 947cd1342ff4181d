"""What programs can call, as plain data. `interface.json` is this, taken from the last release."""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

import typer

import seqloom
from seqloom import cli
from seqloom.service.app import make_app
from seqloom.service.limits import Limits
from seqloom.training.settings import Settings

STORED = Path(__file__).parents[1] / "formats" / "1"
MODULES = ("seqloom", "seqloom.nn", "seqloom.integrations.sklearn")


def arguments(function):
    """Each one's position, if it may be given by that, and its default, if it has a plain one."""
    try:
        parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    except ValueError:  # a class that keeps a built-in constructor
        return {}
    return {
        each.name: {"required": each.default is each.empty and "VAR" not in each.kind.name}
        | ({"position": at} if each.kind is each.POSITIONAL_OR_KEYWORD else {})
        | ({"default": repr(each.default)} if isinstance(each.default, str | int | float | tuple | None) else {})
        for at, each in enumerate(parameters)
    }


def members(kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("seqloom")]
    names = {name for base in own for name in vars(base) if not name.startswith("_")}
    names |= {each.name for each in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    found = {name: getattr(kind, name, None) for name in sorted(names) if not name.startswith("_")}
    return {name: arguments(each) if inspect.isroutine(each) and callable(each) else {} for name, each in found.items()}


def python():
    found = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            # Models come from `load` and `train`, and audits from `audit`.
            is_called = callable(value) and name not in ("Model", "Audit", "TextStream")
            found[f"{module.__name__}.{name}"] = arguments(value) if is_called else {}
            if inspect.isclass(value):
                found |= {f"{module.__name__}.{name}.{member}": own for member, own in members(value).items()}
    return found


def commands():
    group = typer.main.get_command(cli._make_app(""))
    return {
        name: {
            flag if flag.startswith("-") else f"argument {at}": {
                "required": each.required,
                "default": str(each.default),
            }
            for at, each in enumerate(command.params)
            for flag in (*each.opts, *each.secondary_opts)
        }
        for name, command in group.commands.items()
    }


def routes():
    found = {}
    for task in ("tag", "lm"):
        app, _ = make_app(
            seqloom.load(STORED / task), seqloom.Redactor(builtin=False), token=b"t", limits=Limits(), threads=1
        )
        while not hasattr(app, "openapi"):
            app = app._app
        schema = app.openapi()
        for path, methods in schema["paths"].items():
            for method, route in methods.items():
                name = route.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
                body = schema["components"]["schemas"].get(name.get("$ref", "").rpartition("/")[2], {})
                fields = body.get("properties", {})
                found[f"{method.upper()} {path}"] = {
                    key: {"required": key in body.get("required", ())} for key in fields
                }
    return found


def settings():
    """Their defaults may improve. One that only some encoders have still works with no word about the encoder."""
    given = {"classify": {"merge": "concat"}}
    return {
        task: {name: {} for name in Settings.for_task(task, given.get(task, {})).to_dict(task)}
        for task in ("tag", "classify", "lm")
    }


def surface():
    return {"python": python(), "commands": commands(), "routes": routes(), "settings": settings()}
