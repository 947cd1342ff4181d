"""From any format that we read to one that we write."""

from itertools import islice
from pathlib import Path

from seqloom.data.corpus import Corpus, Part
from seqloom.data.formats.registry import Format, by_suffix, named, names_that
from seqloom.data.loading import load_corpus
from seqloom.data.opening import named_format
from seqloom.data.sources import OneSource, open_examples
from seqloom.errors import InputError, offer
from seqloom.io.files import DataFile, is_pipe
from seqloom.io.reading import Reading

_TASKS = ("tag", "classify")
_TRIAL_EXAMPLES = 1000
_UNWRITTEN = (".conllu", ".bioes", ".bmes")  # these promise columns or tags that we do not write


def choose_target(out: Path, chosen: str | None) -> Format:
    format = by_suffix(out) if chosen is None else named(chosen, "--to")
    if format and format.write_examples and (chosen or not out.name.lower().removesuffix(".gz").endswith(_UNWRITTEN)):
        return format
    if chosen is None:
        raise InputError(
            f"{out}: the name does not tell the format. End it in .conll, .iob2, .jsonl or, for Label Studio, .json; "
            "or name the format with --to."
        )
    raise InputError(f"--to: {chosen} cannot be written. Choose from: {names_that(lambda each: each.write_examples)}.")


def read_for_conversion(source: OneSource, reading: Reading, task: str | None) -> Corpus:
    """Rows with a blank label are kept: they are the ones to annotate."""
    task = task or _recognise_task(source, reading)
    if task in _TASKS:
        return load_corpus(source, reading, task, keep_blank=True)
    if task != "none":
        raise InputError(f"--task: '{task}' is not a kind of labels. {offer(task, [*_TASKS, 'none'])}")
    origin, examples = open_examples(source, reading)
    return Corpus([Part(origin.name, list(examples), origin.recognised)])


def _recognise_task(source: OneSource, reading: Reading) -> str:
    """Never by falling back on none, which would drop the labels of a file that has one fault."""
    format = named_format(DataFile(source, reading)) if isinstance(source, Path) else None
    tasks, name = format.tasks if format else _TASKS, open_examples(source, reading)[0].name
    if len(tasks) < len(_TASKS):
        return tasks[0] if tasks else "none"
    advice = "Say what it holds with --task: tag, classify or, for texts alone, none."
    is_once, faults = isinstance(source, Path) and is_pipe(source), {}
    for task in () if is_once else _TASKS:
        try:
            examples = islice(open_examples(source, reading, task)[1], _TRIAL_EXAMPLES)
            if any(example.tags or example.spans or example.labels for example in examples):
                return task
        except InputError as error:
            faults[task] = error
    if tasks[0] == "classify":  # a spreadsheet
        return tasks[0]
    if is_once:
        raise InputError(f"{name}: a pipe can be read only once. {advice}")
    if len({str(error) for error in faults.values()}) == 1 < len(faults):
        raise faults["tag"]  # it has nothing to do with the task
    causes = "".join(f" For {task}: {error}" for task, error in faults.items())
    raise InputError(f"{name}: found no labels that can be read. {advice}{causes}")
