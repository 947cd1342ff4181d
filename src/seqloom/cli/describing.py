"""The `info` command."""

import sys
from typing import Annotated

from typer import Option

from seqloom.cli import options
from seqloom.cli.output import print_json, print_rich, results
from seqloom.display.models import info_table
from seqloom.runtime.folder import Folder
from seqloom.runtime.model import describe


def info(
    model: options.ModelPath,
    as_json: options.AsJson = False,
    as_toml: Annotated[bool, Option("--toml", help="Print its settings, for `train --config`.")] = False,
) -> None:
    """Say what a model is and how it was trained."""
    description = describe(Folder(model))
    with results():
        if as_json:
            print_json(description)
        elif as_toml:
            for name, value in description["settings"].items():
                sys.stdout.write(f"{name} = ")
                print_json(value)  # TOML writes strings, numbers, truths and lists as JSON does
        else:
            print_rich(info_table(description))
