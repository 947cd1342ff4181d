"""The flags that say what to find, which `redact`, `audit` and `serve` share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from seqloom.redact.kinds import KINDS

Policy = Annotated[str, Option(help="safe-harbor, research, or a TOML file.")]
Models = Annotated[list[str] | None, Option("--model", help="A tagger of your own, to add. May be repeated.")]
NoBuiltIn = Annotated[bool, Option("--no-builtin", help="Leave the built-in tagger out.")]
Threshold = Annotated[float | None, Option(help="A tagger's least chance of an identifier; lower removes more.")]
Allow = Annotated[list[Path] | None, Option(help="A file of words or phrases to leave, one a line.")]
Deny = Annotated[list[str] | None, Option(help="A file of words or phrases to remove, as FILE or KIND=FILE.")]
KeyFile = Annotated[Path | None, Option(help="A file that holds the key; by default, the variable SEQLOOM_KEY.")]


def arguments(
    allow: list[Path] | None, deny: list[str] | None, no_builtin: bool, threshold: float | None
) -> dict[str, Any]:
    """For `Redactor`."""
    denied: dict[str, list[Path]] = {}
    for given in deny or ():
        kind, _, path = given.partition("=")
        kind, path = (kind, path) if path and kind in KINDS else ("OTHER", given)
        denied.setdefault(kind, []).append(Path(path))
    return {"allow": allow or (), "deny": denied, "builtin": not no_builtin, "threshold": threshold}
