"""De-identification beside Presidio: what is removed, what is destroyed, and at what cost."""

import csv
import json
import runpy
import shlex
import subprocess
import sys
from itertools import count, cycle, product
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench, measure, timed
from benchmarks.clinical import texts as clinical
from benchmarks.page import Table, ratio, rounded
from benchmarks.peers import presidio
from recipes.ner.markup import read_notes
from seqloom import Redactor

_HERE = Path(__file__).parent
_SETS = ("asq-phi", "presidio-synth-v2", "pii-bench-zh-chat")
_REAL = ("notes", "mainland case records")
_PRESIDIO_BATCH_SIZES = (1, 32, 256)


def leaks(bench: Bench) -> Table:
    python = shlex.quote(sys.executable)
    tools = {
        "seqloom": f"{python} -m seqloom redact {{}} --findings",
        "Presidio": f"{python} -m {presidio.__name__} {{}}",
    }

    def scored(name: str, command: str) -> dict:
        return json.loads(subprocess.check_output([sys.executable, bench.deid / "score.py", name, command]))

    table = [["Set", "Tool", "Identifiers removed", "Texts leaking", "Collateral", "Clean texts altered"]]
    for name in _SETS:
        for tool, command in tools.items():
            figures = map(scored(name, command).get, ("removed", "texts_leaking", "collateral", "clean_altered"))
            table.append([name, tool, *("" if figure is None else f"{figure:.1f}%" for figure in figures)])
    for name, (tool, command) in product(("cases", "hard-cases"), tools.items()):
        table.append([name, tool, "passes {passed} of {cases}".format(**scored(name, command)), "", "", ""])
    return table


def audits(bench: Bench) -> Table:
    own = {"policy": _HERE / "meddocan.toml", "model": bench.train("meddocan").folder}
    notes = bench.splits("meddocan").test
    table = [["Notes", "Taggers", "Identifiers", "Removed", "95% interval", "Notes leaking", "Collateral"]]
    for name, taggers, data, options in (
        ("Taiwanese", "built-in", read_notes(_HERE / "taiwan-notes.txt"), {}),
        ("meddocan", "its own", notes, own | {"builtin": False}),
        ("meddocan", "its own and built-in", notes, own),
    ):
        audit = Redactor(**options, threads=bench.threads).audit(data, target_recall=0.97)
        removed, others = audit.removed, (f"{rate.share:.1%}" for rate in (audit.notes_leaking, audit.collateral))
        interval = f"{removed.low:.1%} to {removed.high:.1%}"
        table.append([name, taggers, f"{removed.total:,}", f"{removed.share:.1%}", interval, *others])
    return table


def _texts(bench: Bench) -> dict[str, list[str]]:
    load = runpy.run_path(str(bench.deid / "score.py"))["load"]
    real = {name: [row["text"] for row in clinical.real(bench.corpora, name, "test")] for name in _REAL}
    return {name: [text for text, _ in load(name)] for name in _SETS} | real


def speed(bench: Bench) -> Table:
    peer = presidio.load()
    table = [["Texts", "seqloom, characters a second", "Presidio", "Times faster"]]
    for name, texts in _texts(bench).items():
        size = min(_PRESIDIO_BATCH_SIZES, key=lambda size, some=texts[::4]: timed(peer, some, size)[1])
        # Ours is loaded anew each time, so its cache of tokens starts empty.
        rounds = [
            (timed(Redactor(threads=bench.threads).redact, texts)[1], timed(peer, texts, size)[1]) for _ in range(3)
        ]
        speeds = (rounded(sum(map(len, texts)) / median(seconds)) for seconds in zip(*rounds, strict=True))
        table.append([name, *speeds, ratio([theirs / ours for ours, theirs in rounds])])
    return table


def memory(bench: Bench) -> Table:
    texts, rows = [text for own in _texts(bench).values() for text in own], bench.work / "texts.jsonl"
    rows.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts[:500]))
    theirs = measure([presidio.__name__, rows]).megabytes
    table = [["Tool", "Input", "Peak memory, MB", "Against Presidio"]]
    for megabytes in (4, 40):
        path = bench.work / "notes.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["note"])
            for number, text in zip(count(), cycle(texts)):
                if file.tell() > megabytes * 10**6:
                    break
                writer.writerow([f"{text} {number}"])
        ours = measure(["seqloom", "redact", path, "--threads", bench.threads]).megabytes
        table.append(["seqloom", f"{megabytes} MB", f"{ours:.0f}", f"{ours / theirs:.2f}"])
    return [*table, ["Presidio", "500 texts", f"{theirs:.0f}", "1.00"]]
