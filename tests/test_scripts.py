"""The benchmarks and recipes need corpora and peers, so all that is checked here is what they take from the package."""

import ast
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

ROOT = Path(__file__).parents[1]


def exists(module, name):
    try:
        return hasattr(import_module(module), name) or bool(resolve_name(f"{module}.{name}"))
    except (ImportError, AttributeError):
        return False


def test_every_name_that_they_import_from_the_package_exists():
    imports = [
        (path.name, node.module, alias.name)
        for folder in ("benchmarks", "recipes")
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("seqloom")
        for alias in node.names
    ]
    assert imports and [each for each in imports if not exists(*each[1:])] == []
