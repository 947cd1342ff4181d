"""One comparison, from files to a folder with the report, its numbers and the recommended model."""

import json
import shlex
import shutil
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from seqloom.data.example import Example
from seqloom.data.sources import paths_in
from seqloom.errors import writing
from seqloom.io.files import refuse_pipes
from seqloom.io.reading import Reading
from seqloom.io.staging import staged
from seqloom.render.blocks import Block, Code, Table, Text
from seqloom.reports.compare import page
from seqloom.reports.compare.candidates import Candidate
from seqloom.reports.compare.leaderboard import leaderboard, watching
from seqloom.reports.compare.outcomes import Limits, Outcome, Ranking
from seqloom.reports.compare.split import Data, LabelledSplit, open_split
from seqloom.reports.compare.trials import Trials
from seqloom.reports.report import Report
from seqloom.runtime.folder import OWN_FILES, Folder
from seqloom.runtime.loading import load, open_engine
from seqloom.runtime.model import Model
from seqloom.training.progress import Reporter
from seqloom.training.run import choose_device, torch_scope
from seqloom.version import __version__

REPORT, RESULTS, BEST = "report.html", "results.json", "best"


class Comparison(Report):
    best: Model[Any] | None = None
    """The recommended model, unless none is within the limits."""

    def __init__(self, *parts: Any, leaderboard: Table) -> None:
        super().__init__(*parts)
        self._leaderboard = leaderboard

    def _blocks(self) -> list[Block]:
        return [self._leaderboard, Text(self.summary), *self._opening]

    @property
    def candidates(self) -> list[dict[str, Any]]:
        return self.to_dict()["candidates"]


def run_comparison(
    task: str,
    data: Data,
    candidates: Sequence[Candidate],
    out: Path,
    *,
    started: float,
    minutes: float,
    seeds: int,
    limits: Limits,
    threads: int,
    device: str | None,
    overwrite: bool,
    resume: bool,
    quiet: bool,
) -> Comparison:
    target, baseline = choose_device(device or "cpu"), candidates[0].settings
    paths = paths_in(data.train, data.dev, data.test)
    refuse_pipes(paths)
    with (
        staged(out, overwrite=overwrite, inputs=paths, owns=_is_own, resume=resume) as stage,
        torch_scope(threads, baseline.seed, target),
        TemporaryFile(dir=stage.partial) as scratch,
    ):
        stage.refuse_unfinished()
        split = open_split(task, data, scratch, baseline, Reporter(quiet=quiet))
        identity = {"seqloom's version": __version__, "the task": task, "the input": split.first.digest()}
        identity["a candidate or a setting"] = json.dumps(
            [[each.name, each.settings.to_dict(task)] for each in candidates]
        )
        stage.begin(identity)
        trials = Trials(
            split, stage.kept, started=started, seconds=60 * minutes, limits=limits, device=target, threads=threads
        )
        with watching(60 * minutes, quiet=quiet) as watch:
            trials.run(candidates, seeds, watch)
        comparison = _conclude(
            task, data, trials, stage.path, threads=threads, about={"budget_minutes": minutes, "seeds": seeds}
        )
    if (out / BEST).exists():
        comparison.best = load(out / BEST, threads=threads)
    return comparison


def _is_own(path: Path) -> bool:
    return path.as_posix() in (REPORT, RESULTS) or (path.parent == Path(BEST) and bool(OWN_FILES.fullmatch(path.name)))


def _conclude(
    task: str, data: Data, trials: Trials, folder: Path, *, threads: int, about: dict[str, Any]
) -> Comparison:
    split, ranking = trials.split, Ranking(trials.outcomes, trials.limits, trials.sign)
    chosen, shown, metric = ranking.recommended, ranking.recommended or ranking.leader, split.first.metric
    model = open_engine(Folder(shown.runs[0].folder), threads=threads)
    tested = (
        model.evaluate(data.test, model.reading(_flags(data.reading))) if chosen and data.test is not None else None
    )
    if isinstance(split, LabelledSplit):
        errors = page.label_errors(shown.name, split.diagnosis(model))
    else:
        errors = page.language_errors(
            shown.name, model.predict([Example(line) for line in split.timed_texts()[0] if line.strip()])
        )
    results = {
        "task": task,
        "metric": metric,
        "recommended": chosen and chosen.name,
        "best_scoring": ranking.leader.name,
        "command": chosen and _command(task, data, chosen, threads),
        "test": tested and tested.to_dict(),
        **about,
        **trials.limits._asdict(),
        "seconds": trials.elapsed,
        "dev_texts": len(split.lengths),
        "candidates": [ranking.describe(each, split.lengths) for each in trials.outcomes],
        "skipped": [{"name": name, "reason": reason} for name, reason in trials.skipped.items()],
    }
    results = json.loads(json.dumps(results, default=str))  # a setting may be a path
    table = leaderboard(trials.outcomes, metric, chosen)
    opening = [Code(results["command"])] * bool(chosen) + list(map(Text, page.remarks(results)))
    title = {"tag": "Which tagger?", "classify": "Which classifier?", "lm": "Which language model?"}[task]
    comparison = Comparison(
        title, page.recommendation(results), opening, page.sections(results, table, errors), results, leaderboard=table
    )
    with writing(folder):
        (folder / REPORT).write_bytes(comparison.to_html().encode())
        (folder / RESULTS).write_bytes(
            json.dumps(results, ensure_ascii=False, indent=2).encode(errors="backslashreplace")
        )
        if chosen:
            shutil.copytree(chosen.runs[0].folder, folder / BEST)
    return comparison


def _command(task: str, data: Data, chosen: Outcome, threads: int) -> str:
    """The `train` command that repeats it, and that on small data then learns the dev texts too."""

    def files(source: Any, stand_in: str) -> list[str]:
        return list(dict.fromkeys(str(item) if isinstance(item, str | PathLike) else stand_in for item in source))

    given = chosen.candidate.given | {"epochs": len(chosen.runs[0].curve)}
    words = ["seqloom", "train", task, *files(data.train, "TRAIN")]
    words += ["--dev", *files(data.dev, "DEV")] if data.dev else []
    for name, value in _flags(data.reading).items():
        repeated = {
            "text_column": data.reading.text_columns,
            "relabel": map("=".join, (data.reading.relabel or {}).items()),
        }
        for each in repeated.get(name, [_text(value)]):
            words += [f"--{name.replace('_', '-')}", each]
    for name, value in given.items():
        words += (
            [f"--{name}", _text(value)]
            if name in ("encoder", "vectors", "epochs", "seed")
            else ["--set", f"{name}={_text(value)}"]
        )
    return shlex.join([*words, "--threads", str(threads), "--out", "model"])


def _flags(reading: Reading) -> dict[str, Any]:
    """Those that the user gave."""
    return {name: value for name, value in vars(reading).items() if value != getattr(Reading, name)}


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool | None) else str(value)
