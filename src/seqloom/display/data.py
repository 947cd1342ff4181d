"""What was read, and what is wrong with it."""

from collections.abc import Iterator
from typing import Any

from rich.table import Table
from rich.text import Text

from seqloom.display.terminal import number_table, printable
from seqloom.errors import counted

_MOST_LABELS = 40
_NOT_DETAILS = ("name", "examples", "format", "shape")
_DETAILS = {"delimiter": "{} delimiter", "text": "text from {}", "label": "labels from {}", "scheme": "{} tags"}


def reading_summary(file: dict[str, Any]) -> str:
    """One line, such as: train.csv: 812 texts; csv, comma delimiter, text from 'review', labels from 'stars'."""
    kind = file.get("format", "rows") + (f" ({file['shape']})" if "shape" in file else "")
    named = {
        key: f"'{file[key]}'"
        for key in ("text", "label", "sheet")
        if not file.get(key, "column ").startswith("column ")
    }
    details = [
        _DETAILS.get(key, f"{key} {{}}").format(value)
        for key, value in (file | named).items()
        if key not in _NOT_DETAILS
    ]
    count = file["examples"]
    return printable(f"{file['name']}: {counted(count, 'text')}; {', '.join([kind, *details])}.")


def check_report(report: dict[str, Any], *, cases: int) -> Iterator[Table | Text | str]:
    splits = {"train": report} | ({"dev": report["dev"]} if "dev" in report else {})
    yield from (reading_summary(file) for split in splits.values() for file in split["files"])
    if "labels" in report:
        yield from ("", _label_counts(splits))
    yield from ("", _lengths(splits), "")
    if vectors := report.get("vectors"):
        unknown = ", ".join(f"{word} ({count:,})" for word, count in list(vectors["unknown"].items())[:10])
        covering = (
            f"The vectors ({', '.join(vectors['sources']) or 'none'}) cover {vectors['coverage']:.1%} of the words."
        )
        yield from (printable(covering + f" The commonest others: {unknown}." * bool(unknown)), "")
    for finding in report["findings"]:
        title = f"{'Note' if finding['harmless'] else 'Warning'}: {finding['title']}: {finding['count']:,}."
        yield Text.assemble((title, "bold" if finding["harmless"] else "bold yellow"), f" {finding['advice']}")
        shown = finding["cases"][: min(cases, 2) if finding["harmless"] and cases <= 5 else cases]
        yield from (printable(f"  {case['place']}  {case['text']}".rstrip()) for case in shown)
        yield from [f"  and {finding['count'] - len(shown):,} more"] * (0 < len(shown) < finding["count"])
        yield ""
    problems = sum(not finding["harmless"] for finding in report["findings"])
    yield f"Found {counted(problems, 'kind')} of problem." if problems else "Found no problem."


def _label_counts(splits: dict[str, dict[str, Any]]) -> Table:
    labels = list(dict.fromkeys(label for split in splits.values() for label in split["labels"]))
    table = number_table(counted(len(labels), "label"), *splits)
    half = _MOST_LABELS // 4
    for label in labels if len(labels) <= _MOST_LABELS else [*labels[:half], None, *labels[-half:]]:
        if label is None:
            table.add_row(f"({len(labels) - 2 * half:,} more in --json)")
        else:
            table.add_row(printable(label), *(f"{split['labels'].get(label, 0):,}" for split in splits.values()))
    if any(split["without_labels"] for split in splits.values()):
        table.add_row("(texts with none)", *(f"{split['without_labels']:,}" for split in splits.values()))
    return table


def _lengths(splits: dict[str, dict[str, Any]]) -> Table:
    table = number_table("tokens", "in all", "shortest text", "median", "95% are within", "longest")
    for name, split in splits.items():
        table.add_row(name, *(f"{count:,}" for count in split["tokens"].values()))
    return table
