"""Each part's table, printed, and written between its two markers if the docs have them."""

import platform
import re
from datetime import date
from importlib.metadata import distributions, version
from pathlib import Path
from statistics import fmean, median

Table = list[list[str]]
"""The first row is the header."""

_PACKAGES = (
    "seqloom",
    "torch",
    "onnxruntime",
    "spacy",
    "python-crfsuite",
    "fasttext",
    "scikit-learn",
    "presidio-analyzer",
)


def spread(scores: list[float]) -> str:
    """The mean and, of several seeds, the range."""
    return f"{fmean(scores):.1f}" + f" ({min(scores):.1f} to {max(scores):.1f})" * (len(scores) > 1)


def ratio(rounds: list[float]) -> str:
    """The median and the range of rounds in which two tools took turns."""
    low, middle, high = (f"{each:.{1 if each >= 3 else 2}f}" for each in (min(rounds), median(rounds), max(rounds)))
    return middle + f" ({low} to {high})" * (low != high)


def rounded(number: float) -> str:
    """To three figures."""
    return f"{float(f'{number:.3g}'):,.0f}"


def write_section(page: Path, part: str, table: Table, *, threads: int) -> None:
    header, *rows = (f"| {' | '.join(row)} |" for row in table)
    section = "\n".join([header, "|" + "---|" * len(table[0]), *rows])
    print(section, end="\n\n", flush=True)
    # Parts can be run alone, so each table says where it was measured.
    section += f"\n\n*{_processor()}, {threads} thread{'s' * (threads > 1)}, {date.today()}.*"
    versions = ", ".join(f"{package} {version(package)}" for package in _PACKAGES if any(distributions(name=package)))
    software = f"{platform.system()}, Python {platform.python_version()}; {versions}."
    if page.exists() and f"<!-- {part} -->" in (text := page.read_text(encoding="utf-8")):
        page.write_text(_between(_between(text, "software", software), part, section), encoding="utf-8")


def _between(text: str, name: str, content: str) -> str:
    block = f"<!-- {name} -->\n{content}\n<!-- /{name} -->"
    return re.sub(f"<!-- {name} -->.*?<!-- /{name} -->", lambda _: block, text, flags=re.DOTALL)


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    return named[1] if named else platform.processor()
