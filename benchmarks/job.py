"""A job of a million rows: unbroken, and killed three times."""

import csv
import filecmp
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle

from benchmarks.bench import Bench, timed
from benchmarks.corpora import as_raw_text
from benchmarks.page import Table
from seqloom.io.staging import Stage

_ROWS = 1_000_000
_CORPUS = "conll2003"


def job(bench: Bench) -> Table:
    splits, rows = bench.splits(_CORPUS), bench.work / "million.csv"
    texts = [as_raw_text(example).text for example in splits.read(splits.test)]
    with rows.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("id", "text"), *((at, f"{text} {at}") for at, text in zip(range(_ROWS), cycle(texts)))]
        )
    whole, pieced = bench.work / "whole.jsonl", bench.work / "pieced.jsonl"
    for out in (whole, pieced):
        out.unlink(missing_ok=True)
        shutil.rmtree(f"{out}.partial", ignore_errors=True)
    predict = [sys.executable, "-m", "seqloom", "predict", bench.train(_CORPUS, preset="fast").folder, rows, "--resume"]

    unbroken = timed(subprocess.check_call, [*predict, "--out", whole])[1]
    table = [["Run", "Output written", "Seconds", "Against unbroken", "Seconds to catch up", "The same bytes"]]
    table.append(["unbroken", "100%", f"{unbroken:.0f}", "1.00", "", ""])
    size, reached, unfinished = whole.stat().st_size, 0.0, Stage(pieced, overwrite=False, resume=True).path
    for share in (0.25, 0.5, 0.75, None):
        started, caught_up = time.perf_counter(), ""
        unfinished.unlink(missing_ok=True)
        with subprocess.Popen([*predict, "--out", pieced]) as process:
            while process.poll() is None:
                time.sleep(0.05)
                with suppress(FileNotFoundError):
                    written = unfinished.stat().st_size / size
                    if reached and not caught_up and written > 0.95 * reached:
                        caught_up = f"{time.perf_counter() - started:.1f}"
                    if share and written > share:
                        process.kill()
        if (process.returncode == 0) != (share is None):
            sys.exit(f"The job ended with status {process.returncode} where it was to reach {share or 1:.0%}.")
        seconds, reached = time.perf_counter() - started, share or 1
        same = "" if share else "yes" if filecmp.cmp(whole, pieced, shallow=False) else "NO"
        name = "resumed to the end" if share is None else "killed"
        table.append([name, f"{reached:.0%}", f"{seconds:.0f}", f"{seconds / unbroken:.2f}", caught_up, same])
    return table
