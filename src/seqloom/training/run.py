"""One training run, from files to a published model folder."""

import gc
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from seqloom.data.checks import ProseChecks
from seqloom.data.corpus import Corpus
from seqloom.data.loading import load_corpus
from seqloom.data.sources import Source, items_of, open_source, paths_in
from seqloom.errors import InputError, counted, writing
from seqloom.io.files import refuse_pipes
from seqloom.io.findings import Findings
from seqloom.io.reading import Reading
from seqloom.io.staging import staged
from seqloom.runtime.folder import Folder, is_model_file, write_files
from seqloom.training.checkpoint import Checkpoint, identity_of
from seqloom.training.distillation.distiller import Distiller
from seqloom.training.distillation.plan import DistillationPlan
from seqloom.training.export import write_model
from seqloom.training.fitting import LABELLED, chosen_task, fit, is_by_character
from seqloom.training.process_group import ProcessGroup, on_this_machine
from seqloom.training.progress import Reporter, Silence
from seqloom.training.settings import Settings
from seqloom.training.soft_targets import SoftTargets
from seqloom.training.tasks.language import LanguageModelling
from seqloom.training.tasks.pretrained import Init
from seqloom.training.tasks.task import Task
from seqloom.training.warm_start.parent import Parent
from seqloom.training.warm_start.pretraining import Pretraining
from seqloom.training.warm_start.recall import asked_only_for_its_own, recalled
from seqloom.training.warm_start.replay import Replay

_NO_REPLAY_WARNING = (
    "With a --teacher, the built-in model's own texts are not rehearsed, so it may have lost capitals, lower case or "
    "a script that your texts lack. Evaluate it on those, or train without the teacher."
)


def run(
    task_name: str,
    data: Source | None,
    dev: Source | None,
    out: Path,
    *,
    settings: Settings,
    by_character: Settings,
    init: Init,
    distillation: DistillationPlan | None,
    reading: Reading,
    group: ProcessGroup,
    threads: int,
    device: str | None,
    overwrite: bool,
    resume: bool,
    checkpoints: bool,
    quiet: bool,
) -> None:
    """`by_character` takes the place of `settings` where most of the labelled text's tokens are Chinese characters."""
    reporter = Reporter(quiet=quiet) if group.is_main else Silence()
    target = choose_device(device or "cpu")
    if distillation is not None and group.size > 1:
        raise InputError("--teacher: each process would ask it about other texts. Run this without torchrun.")
    data, dev, unlabelled = (
        None if each is None else items_of(each)
        for each in (data, dev, distillation.unlabelled if distillation else None)
    )
    paths = paths_in(data, dev, unlabelled, distillation.teachers if distillation else None)
    paths += [] if init is None else [init.folder.path]
    with (
        staged(out, overwrite=overwrite, inputs=paths, owns=is_model_file, resume=resume) as stage,
        torch_scope(threads, settings.seed, target),
        ExitStack() as cleanup,
    ):
        stage.refuse_unfinished()
        task: Task[Any]
        if task_name == "lm":
            assert data is not None and not isinstance(init, Pretraining)
            refuse_pipes(paths)
            reporter.findings(_prose_findings(data, dev, reading))
            with writing(stage.partial):
                # Beside the model, since the system's temporary folder is often in memory.
                scratch = cleanup.enter_context(TemporaryFile(dir=stage.partial))
                task = LanguageModelling(data, dev, reading, scratch, settings, reporter, init)
        else:
            corpus = None if data is None else load_corpus(data, reading, task_name)
            dev_corpus = (
                None if dev is None else load_corpus(dev, reading, task_name, corpus.findings if corpus else None)
            )
            if corpus is not None and is_by_character(corpus):
                settings = by_character
            replayed, built_in = SoftTargets(), None
            if task_name == "tag" and isinstance(init, Parent) and corpus and not init.manifest.per_word:
                corpus.check_kind(per_word=False, multi_label=False)
                replay = Replay(init, corpus, threads=threads)
                replayed, built_in = SoftTargets() if distillation else replay.replayed(corpus), replay.built_in
                corpus, dev_corpus = replay.completed(corpus), dev_corpus and replay.completed_dev(dev_corpus)
                if replay.unmarked:
                    reporter.say(f"The data marks no {', '.join(replay.unmarked)}: the model keeps those.")
            elif task_name == "classify" and isinstance(init, Parent) and corpus and not distillation:
                corpus, replayed = _with_old_labels(init, corpus, threads, settings.seed, reporter)
            if distillation is None:
                assert corpus is not None
                kind, settings = chosen_task(task_name, corpus, settings)
                task = kind(corpus, dev_corpus, settings, reporter, init, replayed)
            else:
                distiller = Distiller(
                    distillation=replace(distillation, unlabelled=unlabelled),
                    kind=LABELLED[task_name],
                    settings=settings,
                    init=init,
                    reading=reading,
                    threads=threads,
                    device=choose_device(device or "auto"),
                    reporter=reporter,
                )
                task = distiller.prepare(corpus, dev_corpus)
                torch.manual_seed(settings.seed)  # however much of that came from the cache
                task.warnings += [_NO_REPLAY_WARNING] * (built_in is not None)
            task.record |= {"built_in": built_in} if built_in else {}

        group.check_same(json.dumps(identity := identity_of(task, group.size)))
        stage.begin(identity)
        checkpoint = Checkpoint(stage.kept if checkpoints else None)
        if group.size > 1 or target.type == "cuda":
            where = torch.cuda.get_device_name(target) if target.type == "cuda" else "the CPU"
            reporter.say(f"Learning on {where}{f', in {group.size} processes' * (group.size > 1)}.")
        network, record = fit(task, target, reporter, checkpoint, group, resume=resume)
        if group.is_main:
            reporter.say("Exporting, and checking the export against PyTorch.")
            write_model(task, network, record, stage.path, threads=threads)
        if group.size > 1:
            _share_model(stage.path, group)


def _share_model(folder: Path, group: ProcessGroup) -> None:
    """The others may be on other machines, so each gets a copy of the main one's model."""
    files = Folder(folder).read_files() if group.is_main else {}
    names = group.broadcast(" ".join(files).encode()).decode().split()
    received = {name: group.broadcast(files.get(name, b"")) for name in names}
    if not group.is_main:
        write_files(folder, received)


def _with_old_labels(
    parent: Parent, corpus: Corpus, threads: int, seed: int, reporter: Reporter
) -> tuple[Corpus, SoftTargets]:
    if parent.is_taught_again(corpus.examples):
        return corpus, SoftTargets()
    texts = recalled(parent, corpus, threads=threads, seed=seed)
    reporter.say(
        f"The old data is not here, so the old model made up {counted(len(texts.examples), 'text')} in its place."
    )
    return asked_only_for_its_own(corpus) if parent.manifest.multi_label else corpus, texts


def _prose_findings(data: Source, dev: Source | None, reading: Reading) -> Findings:
    findings = Findings()
    checks = ProseChecks(findings)
    for source, watch in ((dev or (), checks.dev), (data, checks.train)):
        for _, examples in open_source(source, reading, None, findings):
            for example in examples:
                watch(example)
    return findings


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name not in ("cpu", "cuda"):
        raise InputError(f"--device: '{name}' is not a device. Choose from: cpu, cuda, auto.")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: PyTorch sees no GPU. Install a CUDA build of it, or use --device cpu.")
    if name == "cuda" and (here := on_this_machine())[1] > 1:
        torch.cuda.set_device(here[0] % torch.cuda.device_count())
    return torch.device(name)


@contextmanager
def torch_scope(threads: int, seed: int, device: torch.device) -> Iterator[None]:
    """Set the threads and the seed, and give the calling program its own back afterwards."""
    before, collecting = torch.get_num_threads(), gc.get_threshold()
    torch.set_num_threads(threads)
    # Exporting makes millions of objects, and by default the collector would walk PyTorch's again and again.
    gc.set_threshold(100_000)
    # Adam's running means for idle weights decay into denormal numbers, which a CPU handles very slowly.
    torch.set_flush_denormal(True)
    try:
        # NumPy's products are small here, and on one thread they round the same way everywhere.
        with (
            threadpool_limits(1, user_api="blas"),
            torch.random.fork_rng([device] if device.type == "cuda" else []),
        ):
            torch.manual_seed(seed)
            with torch.enable_grad():
                yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)
        gc.set_threshold(*collecting)
