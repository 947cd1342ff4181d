"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_READING = "Reading files"

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A folder that `seqloom train` wrote.")]
TextFile = Annotated[Path | None, Argument(help="The texts; by default, standard input, one a line.")]
Texts = Annotated[list[str] | None, Option("--text", help="A text, in place of a file. May be repeated.")]
OverwriteFile = Annotated[bool, Option("--overwrite", help="Replace the file that --out names.")]
Threads = Annotated[int | None, Option(help="How many threads to compute on; by default, one for each core.")]
Truncate = Annotated[int | None, Option(help="Read only this many tokens of each text, and report the rest.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]

Format = Annotated[
    str | None,
    Option(
        "--format",
        help="conll, jsonl, csv or text; by default, by the file's name.",
        rich_help_panel=_READING,
    ),
]
Encoding = Annotated[str, Option(help="Such as cp950 for Big5, or gb18030 for GBK.", rich_help_panel=_READING)]
TextColumn = Annotated[str | None, Option(help="The column or key that holds the text.", rich_help_panel=_READING)]
LabelColumn = Annotated[
    str | None,
    Option(help="The column or key that holds the labels; in CoNLL files, its number.", rich_help_panel=_READING),
]
LabelSeparator = Annotated[
    str | None, Option(help="What parts several labels in one cell, such as '|'.", rich_help_panel=_READING)
]
