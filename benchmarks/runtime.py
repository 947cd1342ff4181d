"""Where prediction spends its time, what a second core gains, and how soon the first result comes."""

import compileall
import cProfile
import pstats
import subprocess
import sys
import time
from operator import truediv
from pathlib import Path
from statistics import median

import seqloom
from benchmarks.bench import Bench, timed
from benchmarks.corpora import as_raw_text
from benchmarks.page import Table, ratio
from benchmarks.peers import spacy_ner
from seqloom.data import example
from seqloom.io.output import json_line
from seqloom.runtime import chunks, graph, lookup
from seqloom.runtime.decoding import consistency, spans

_CORPUS = "conll2003"
_PRESETS = {"`balanced`": {}, "`fast`": {"preset": "fast"}}
_ROUNDS = 5
_STARTS = 9
_SENTENCE = "I have a flight to New York at 5pm."


def _sentences(bench: Bench) -> list[example.Example]:
    splits = bench.splits(_CORPUS)
    return [as_raw_text(each) for each in splits.read(splits.test)]


def _write(results: list) -> None:
    for result in results:
        json_line(result.to_dict())


_STAGES = {
    "Reading rows": [chunks.chunked],
    "Tokenizing": [example.read_tokens],
    "Features and vectors of new tokens": [lookup.Lookup.static],
    "Features in context, and gathering vectors": [lookup.Lookup.embed, lookup.gather],
    "The network": [graph.Graph.__call__],
    "Votes across the document, and decoding": [consistency.with_votes, spans.SpanFinder.best_path],
    "Writing JSON": [_write],
}


def profile(bench: Bench) -> Table:
    rows, columns = [{"text": each.text, "document": each.document} for each in _sentences(bench)], []
    for settings in _PRESETS.values():
        profiler = cProfile.Profile(builtins=False)
        for _ in range(_ROUNDS):
            tagger = bench.load(_CORPUS, **settings)
            timed(profiler.runcall, lambda tagger=tagger: _write(tagger.predict(rows)))
        stats = pstats.Stats(profiler)

        def seconds(function, stats=stats) -> float:
            return stats.stats[cProfile.label(function.__code__)][3]

        shares = [sum(map(seconds, functions)) / stats.total_tt for functions in _STAGES.values()]
        shares[3] -= shares[2]  # `embed` calls `static`
        columns.append([f"{share:.0%}" for share in (*shares, 1 - sum(shares))])
    stages = [*_STAGES, "Batching, and building results"]
    return [["Stage", *_PRESETS], *map(list, zip(stages, *columns, strict=True))]


def _wall_seconds(*commands: list[object]) -> float:
    """Of commands that run at the same time."""

    def run() -> None:
        started = [subprocess.Popen([sys.executable, *map(str, each)], stdout=subprocess.DEVNULL) for each in commands]
        if any([process.wait() for process in started]):  # noqa: C419
            sys.exit(f"{commands[0]} failed")

    return timed(run)[1]


def _repeated(bench: Bench, times: int) -> Path:
    path = bench.work / f"sentences-{times}.txt"
    path.write_text("".join(f"{each.text}\n" for each in _sentences(bench)) * times, encoding="utf-8")
    return path


def command(bench: Bench) -> Table:
    def seconds_a_copy(words: list[object], copies: int) -> float:
        """The start, and the first copy with its new tokens, are left out."""
        fewer, more = (_wall_seconds([*words, _repeated(bench, times)]) for times in (1, 1 + copies))
        return (more - fewer) / copies

    folders = {name: bench.train(_CORPUS, **settings).folder for name, settings in _PRESETS.items()}
    rounds: dict[str, list[float]] = {name: [] for name in folders}
    for _ in range(3):
        theirs = seconds_a_copy(["-m", spacy_ner.__name__], 1)
        for name, folder in folders.items():
            ours = seconds_a_copy(["-m", "seqloom", "predict", folder, "--threads", bench.threads], 8)
            rounds[name].append(theirs / ours)
    return [["Preset", "Against spaCy"], *([name, ratio(own)] for name, own in rounds.items())]


def cores(bench: Bench) -> Table:
    files = _repeated(bench, 5), _repeated(bench, 25)
    table = [["Preset", "Gain from `--threads 2`", "Gain from two commands", "The first against the second"]]
    for name, settings in _PRESETS.items():
        predict = ["-m", "seqloom", "predict", bench.train(_CORPUS, **settings).folder, "--threads"]
        ways = [[[*predict, threads, file]] * copies for threads, copies in ((1, 1), (2, 1), (1, 2)) for file in files]
        best = list(map(min, zip(*([_wall_seconds(*way) for way in ways] for _ in range(3)), strict=True)))
        one, together, apart = (more - fewer for fewer, more in zip(best[::2], best[1::2], strict=True))
        gains = one / together, 2 * one / apart
        table.append([name, *(f"{gain:.2f}" for gain in gains), f"{gains[0] / gains[1]:.0%}"])
    return table


def latency(bench: Bench) -> Table:
    one_line = bench.work / "sentence.txt"
    one_line.write_text(_SENTENCE, encoding="utf-8")
    short = [each.text for each in _sentences(bench) if 8 <= len(each.text.split()) <= 12]
    tools = bench.load(_CORPUS).predict, spacy_ner.load_small()
    calls = zip(*([_seconds(tool, text) for tool in tools] for text in short), strict=True)
    ours, theirs = ([median(own[at::_ROUNDS]) for at in range(_ROUNDS)] for own in calls)

    # pip compiled spaCy as it installed it. An editable install is not compiled, and may be forbidden to cache that.
    compileall.compile_dir(seqloom.__path__[0], quiet=1)
    # spaCy imports every installed plug-in, and should not pay for ours or Presidio's.
    peer = "import catalogue, runpy, sys; catalogue.Registry.get_entry_points = lambda _: {}; "
    peer += f"%s runpy.run_module('{spacy_ner.__name__}', run_name='__main__')"
    commands = (
        ["-m", "seqloom", "predict", bench.train(_CORPUS).folder, one_line, "--threads", bench.threads],
        ["-c", peer % "sys.modules['torch'] = None;", one_line],
        ["-c", peer % "", one_line],
    )
    start, bare, beside_torch = zip(*(map(_to_first_result, commands) for _ in range(_STARTS)), strict=True)
    table = [["Work", "seqloom, ms", "spaCy, ms", "Times faster"]]
    for work, own, other, digits in (
        ("One short sentence, with the model loaded", ours, theirs, 2),
        ("From the command's start to its first result", start, bare, 0),
        ("The same where PyTorch is installed, which spaCy then imports", start, beside_torch, 0),
    ):
        times = (f"{1000 * median(each):,.{digits}f}" for each in (own, other))
        table.append([work, *times, ratio(list(map(truediv, other, own)))])
    return table


def _to_first_result(command: list[object]) -> float:
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-u", *map(str, command)], stdout=subprocess.PIPE) as process:
        result, seconds = process.stdout.readline(), time.perf_counter() - started
        process.communicate()
    if process.returncode or not result:
        sys.exit(f"{command} failed")
    return seconds


def _seconds(tool, text: str) -> float:
    started = time.perf_counter()
    tool(text)
    return time.perf_counter() - started
