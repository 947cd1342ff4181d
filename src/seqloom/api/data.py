"""The calls that work on data alone: `check`, `convert` and `learn_vectors`."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from seqloom.api.summary import Summary
from seqloom.api.training import require_training
from seqloom.data.checks import check_labels
from seqloom.data.conversion import choose_target, read_for_conversion
from seqloom.data.corpus import Corpus, reading_summary
from seqloom.data.correcting import check_correctable
from seqloom.data.formats.label_studio import labelling_config
from seqloom.data.sources import FilePath, Source, files_of, items_of, open_examples, paths_in
from seqloom.errors import InputError, require_extra
from seqloom.io.files import refuse_pipes
from seqloom.io.output import open_text
from seqloom.io.reading import Reading
from seqloom.io.staging import staged
from seqloom.parallel.threads import usable_threads
from seqloom.reports.check import Checked, survey
from seqloom.reports.folds import folds_report


def check(
    task: str,
    data: Source,
    /,
    *,
    dev: Source | None = None,
    vectors: str | None = None,
    cases: int = 5,
    folds: int | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
    config: FilePath | None = None,
    threads: int | None = None,
    quiet: bool = False,
    **options: Any,
) -> Checked:
    """Say how data is read, and what is wrong with it. The result prints `cases` of each problem, and holds them all.

    `vectors` names pretrained vectors whose coverage to measure. With `folds`, cross-validate too, and rank the
    labels that may be wrong; `out` is a file to correct them in. `options` and `config` are as for `train`.
    """
    reading, data, path = Reading.taken_from(options), items_of(data), None if out is None else Path(out)
    if folds is None:
        if unused := next(iter(options), "out" if out else "config" if config else None):
            raise InputError(
                f"{unused}: this is not a way to read a file, so it needs --folds. Add that, or leave it out."
            )
        return Checked(survey(task, data, dev, reading, vectors=vectors), cases)
    if task == "lm" or folds < 2:
        raise InputError("--folds: it takes a tagger's or a classifier's data, and 2 folds or more. Try --folds 5.")
    require_training("--folds")
    from seqloom.training.settings import Settings, read_config

    given = ({} if config is None else read_config(Path(config))) | options | ({"vectors": vectors} if vectors else {})
    Settings.for_task(task, given)
    with staged(path, overwrite=overwrite, inputs=paths_in(data, dev)) if path else nullcontext() as stage:

        def validate(corpus: Corpus) -> dict[str, Any]:
            if path:
                check_correctable(path, needs_json=corpus.per_word or any(each.annotated for each in corpus.examples))
            sheet = stage.path if stage else None
            return folds_report(task, corpus, given, folds, sheet, threads=usable_threads(threads), quiet=quiet)

        return Checked(survey(task, data, dev, reading, vectors=vectors, validate=validate), cases)


def convert(
    data: Source,
    /,
    out: FilePath,
    *,
    to: str | None = None,
    task: str | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Summary:
    """Write a file, or rows, in the format that `to` or the name of `out` says. `task` says whose labels to carry."""
    (source, *others), path = files_of(data), Path(out)
    if others:
        raise InputError(f"{out}: this is made from one file. Convert each alone.")
    target = choose_target(path, to)
    assert target.write_examples
    with staged(path, overwrite=overwrite, inputs=paths_in(source)) as stage:
        corpus = read_for_conversion(source, Reading(**reading), task)
        check_labels(corpus, only_misread=True)
        with open_text(stage.path) as file:
            file.writelines(target.write_examples(corpus))
    lines = [reading_summary(corpus.parts[0].to_dict()), f"Saved {out} as {target.name}."]
    if target.name == "label-studio" and (config := labelling_config(corpus)):
        lines += ["Set the project's labelling interface to:", config]
    return Summary(path, lines, {"texts": len(corpus.examples)}, corpus.findings.warnings())


def learn_vectors(
    data: Source,
    /,
    out: FilePath,
    *,
    width: int = 100,
    context: int = 5,
    min_count: int = 3,
    epochs: int = 5,
    seed: int = 0,
    overwrite: bool = False,
    threads: int | None = None,
    **reading: Any,
) -> Summary:
    """Learn Word2Vec vectors from unlabelled text, as `seqloom vectors` does."""
    require_extra("Learning word vectors", "vectors", ["gensim"])
    from seqloom.vectors import learning

    data, path = items_of(data), Path(out)
    settings = {"width": width, "context": context, "min_count": min_count, "epochs": epochs}
    for name, value in settings.items():
        if value < 1 + (name == "width"):
            raise InputError(f"--{name.replace('_', '-')}: {value} is too few. Give more.")
    refuse_pipes(paths_in(data))

    def texts() -> Iterator[str]:
        return (example.text for file in files_of(data) for example in open_examples(file, Reading(**reading))[1])

    with staged(path, overwrite=overwrite, inputs=paths_in(data)) as stage:
        binary = path.name.removesuffix(".gz").endswith(".bin")
        words, tokens = learning.learn_vectors(
            texts, stage.path, binary=binary, seed=seed, threads=usable_threads(threads), **settings
        )
    line = f"Saved {out}: {words:,} vectors of {width} numbers, from {tokens:,} tokens."
    return Summary(path, [line], {"vectors": words, "tokens": tokens})
