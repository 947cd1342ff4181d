"""The flags that say what to find, which `redact`, `audit` and `serve` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from seqloom.data.files import DataFile
from seqloom.data.reading import Reading
from seqloom.redact.kinds import KINDS

Policy = Annotated[str, Option(help="safe-harbor, research, or a TOML file.")]
Models = Annotated[list[Path] | None, Option("--model", help="A tagger of your own, to add. May be repeated.")]
NoBuiltIn = Annotated[bool, Option("--no-builtin", help="Leave the built-in tagger out.")]
Threshold = Annotated[float | None, Option(help="A tagger's least chance of an identifier; lower removes more.")]
Allow = Annotated[list[Path] | None, Option(help="A file of words or phrases to leave, one a line.")]
Deny = Annotated[list[str] | None, Option(help="A file of words or phrases to remove, as FILE or KIND=FILE.")]
KeyFile = Annotated[Path | None, Option(help="A file that holds the key; by default, the variable SEQLOOM_KEY.")]


def entries(paths: list[Path] | None) -> list[str]:
    return [line.strip() for path in paths or () for line in DataFile(path, Reading()).lines() if line.strip()]


def deny_files(given: list[str] | None) -> list[tuple[str, Path]]:
    parts = (each.partition("=") for each in given or ())
    return [
        (kind, Path(path)) if mark and kind in KINDS else ("OTHER", Path(kind + mark + path))
        for kind, mark, path in parts
    ]


def denied(given: list[str] | None) -> dict[str, list[str]]:
    files = deny_files(given)
    return {kind: entries([path for own, path in files if own == kind]) for kind, _ in files}


def files_read(policy: str, models: list[Path] | None, allow: list[Path] | None, deny: list[str] | None) -> list[Path]:
    paths = [Path(policy), *(models or ()), *(allow or ()), *(path for _, path in deny_files(deny))]
    return [path for path in paths if path.exists()]
