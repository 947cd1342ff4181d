"""One comparison, from files to a folder with the report, its numbers and the recommended model."""

import json
import shlex
import shutil
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from seqloom.data.files import refuse_pipes
from seqloom.data.reading import Reading
from seqloom.errors import InputError, writing
from seqloom.pages.blocks import Code, Table, Text
from seqloom.reports.compare import page
from seqloom.reports.compare.candidates import Candidate
from seqloom.reports.compare.contest import Contest
from seqloom.reports.compare.ground import Data, Labelled, open_ground
from seqloom.reports.compare.outcomes import Limits, Outcome, Verdict
from seqloom.reports.compare.standings import standings, watching
from seqloom.reports.report import Report
from seqloom.runtime.folder import OWN_FILES, Folder
from seqloom.runtime.loading import open_model
from seqloom.runtime.model import Model
from seqloom.runtime.staging import staged_folder, write_whole
from seqloom.training.progress import Reporter
from seqloom.training.run import choose_device, torch_scope
from seqloom.version import __version__

REPORT, RESULTS, BEST = "report.html", "results.json", "best"


class Comparison(Report):
    best: Model[Any] | None = None
    """The recommended model, unless none is within the limits."""

    _standings: Table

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
    items = [*data.train, *(data.dev or ()), *(data.test or ())]
    paths = [Path(item) for item in items if isinstance(item, str | PathLike)]
    refuse_pipes(paths)
    with (
        staged_folder(out, _is_own, overwrite=overwrite, inputs=paths) as unfinished,
        torch_scope(threads, baseline.seed, target),
        TemporaryFile(dir=unfinished.parent) as scratch,
    ):
        work = unfinished.parents[1] / "runs"
        if work.exists() and not (resume or overwrite):
            raise InputError(
                f"{work.parent}: holds an unfinished comparison. Add --resume to go on with it, or --overwrite to "
                "start again."
            )
        ground = open_ground(task, data, scratch, baseline, Reporter(quiet=quiet))
        identity = {"seqloom's version": __version__, "the task": task, "the input": ground.first.digest()}
        identity["a candidate or a setting"] = json.dumps(
            [[each.name, each.settings.to_dict(task)] for each in candidates]
        )
        _claim(work, identity, resume=resume)
        contest = Contest(
            ground, work, started=started, seconds=60 * minutes, limits=limits, device=target, threads=threads
        )
        try:
            with watching(60 * minutes, quiet=quiet) as watch:
                contest.run(candidates, seeds, watch)
        finally:
            if not any(work.glob("*-*.json")):  # there is nothing to resume
                shutil.rmtree(work)
        comparison = _conclude(
            task, data, contest, unfinished, threads=threads, about={"budget_minutes": minutes, "seeds": seeds}
        )
    shutil.rmtree(work.parent, ignore_errors=True)
    if (out / BEST).exists():
        comparison.best = open_model(Folder(out / BEST), threads=threads)
    return comparison


def _is_own(path: Path) -> bool:
    return path.as_posix() in (REPORT, RESULTS) or (path.parent == Path(BEST) and bool(OWN_FILES.fullmatch(path.name)))


def _claim(work: Path, identity: dict[str, str], *, resume: bool) -> None:
    record = work / "identity.json"
    if resume and record.exists():
        earlier = json.loads(record.read_bytes())
        if changed := next((name for name in identity if earlier.get(name) != identity[name]), None):
            raise InputError(
                f"{work.parent}: cannot resume: {changed} has changed. Run the same command on the same files, or "
                "leave out --resume and add --overwrite to start again."
            )
    else:
        shutil.rmtree(work, ignore_errors=True)
        write_whole(record, json.dumps(identity).encode())


def _conclude(
    task: str, data: Data, contest: Contest, folder: Path, *, threads: int, about: dict[str, Any]
) -> Comparison:
    ground, verdict = contest.ground, Verdict(contest.outcomes, contest.limits, contest.sign)
    chosen, shown, metric = verdict.recommended, verdict.recommended or verdict.leader, ground.first.metric
    model = open_model(Folder(shown.runs[0].folder), threads=threads)
    tested = model.evaluate(data.test, **_flags(data.reading)) if chosen and data.test is not None else None
    if isinstance(ground, Labelled):
        errors = page.label_errors(shown.name, ground.diagnosis(model))
    else:
        errors = page.language_errors(
            shown.name, model.predict([line for line in ground.timed_texts()[0] if line.strip()])
        )
    results = {
        "task": task,
        "metric": metric,
        "recommended": chosen and chosen.name,
        "best_scoring": verdict.leader.name,
        "command": chosen and _command(task, data, chosen, threads),
        "test": tested and tested.to_dict(),
        **about,
        **contest.limits._asdict(),
        "seconds": contest.elapsed,
        "dev_texts": len(ground.lengths),
        "candidates": [verdict.describe(each, ground.lengths) for each in contest.outcomes],
        "skipped": [{"name": name, "reason": reason} for name, reason in contest.skipped.items()],
    }
    results = json.loads(json.dumps(results, default=str))  # a setting may be a path
    table = standings(contest.outcomes, metric, chosen)
    opening = [Code(results["command"])] * bool(chosen) + list(map(Text, page.remarks(results)))
    title = {"tag": "Which tagger?", "classify": "Which classifier?", "lm": "Which language model?"}[task]
    comparison = Comparison(
        title, page.recommendation(results), opening, page.sections(results, table, errors), results
    )
    comparison._standings = table
    with writing(folder):
        comparison._write(folder / REPORT)
        (folder / RESULTS).write_bytes(
            json.dumps(results, ensure_ascii=False, indent=2).encode(errors="backslashreplace")
        )
        if chosen:
            shutil.copytree(chosen.runs[0].folder, folder / BEST)
    return comparison


def _command(task: str, data: Data, chosen: Outcome, threads: int) -> str:
    """The `train` command that gives the same weights."""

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
