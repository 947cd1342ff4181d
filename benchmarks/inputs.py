"""How each command's time and memory grow when its input is ten times as large."""

from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

from benchmarks.bench import Bench, Usage, measure
from benchmarks.corpora import as_raw_text
from benchmarks.page import Table
from seqloom.data.conversion import choose_target
from seqloom.data.corpus import Corpus, Part
from seqloom.data.example import Example
from seqloom.data.records.tables import Sheet
from seqloom.data.writing import is_table, write_table

_CORPUS = "conll2003"
_TEXTS = 20_000
_CHARACTERS = 2_000_000
_TOKEN = 300_000


def inputs(bench: Bench) -> Table:
    splits, model = bench.splits(_CORPUS), bench.train(_CORPUS).folder
    sentences = list(map(as_raw_text, splits.read(splits.train)))
    prose = " ".join(example.text for example in sentences)

    def many(count: int) -> list[Example]:
        """Each ends in a number of its own, so that the vocabulary keeps growing."""
        numbered = enumerate(islice(cycle(sentences), count))
        return [Example(f"{each.text} {number}", spans=each.spans) for number, each in numbered]

    def line(characters: int) -> list[Example]:
        return [Example("".join(islice(cycle(prose), characters)))]

    def token(characters: int) -> list[Example]:
        return [Example("x" * characters)]

    def case(command: str, suffix: str, make: Callable[[int], list[Example]], size: int, unit: str) -> list[str]:
        name, *flags = command.split()
        flags = [bench.work / f"output{flag}" if flag[0] == "." else flag for flag in flags]
        flags += ["--overwrite"] * ("--out" in flags)
        before = [model, "--threads", bench.threads] if name in ("predict", "evaluate") else ["tag"] * (name == "check")
        usages: list[Usage] = []
        for amount in (1, size, 10 * size):
            file = _write(make(amount), bench.work / f"input{suffix}")
            usages.append(measure(["seqloom", name, *before, file, *flags]))
            file.unlink()
        start_up, usual, large = usages
        growth = (large.cpu_seconds - start_up.cpu_seconds) / (usual.cpu_seconds - start_up.cpu_seconds)
        cells = [f"{usual.cpu_seconds:.1f}", f"{growth:.1f}", *(f"{usage.megabytes:.0f}" for usage in usages)]
        return [f"`{command}`", f"`{suffix}`, {size:,} {unit}", *cells]

    return [
        ["Command", "Usual input", "CPU s", "Time at ten times", "MB at start", "MB at usual", "MB at ten times"],
        *(case("predict", suffix, many, _TEXTS, "texts") for suffix in (".txt", ".conll", ".jsonl", ".json")),
        *(case(f"predict --out {suffix}", suffix, many, _TEXTS, "texts") for suffix in (".csv", ".xlsx", ".parquet")),
        case("predict", ".txt", line, _CHARACTERS, "characters in one line"),
        case("predict", ".txt", token, _TOKEN, "letters in one word"),
        *(case(command, ".conll", many, _TEXTS, "texts") for command in ("check", "evaluate", "convert --out .jsonl")),
    ]


def _write(examples: list[Example], path: Path) -> Path:
    if is_table(path):
        write_table(Sheet(["id", "text"], {}, enumerate(example.text for example in examples)), path)
        return path
    lines = (f"{example.text}\n" for example in examples)
    if path.suffix != ".txt":
        lines = choose_target(path, None).write_examples(Corpus([Part(path.name, examples)]))
    with path.open("w", encoding="utf-8") as file:
        file.writelines(lines)
    return path
