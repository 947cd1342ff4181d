"""From any format that we read to one that we write."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from seqloom.data.corpus import Corpus, Part, load_corpus
from seqloom.data.files import DataFile, display_name, is_pipe, suffix_of
from seqloom.data.formats.choice import FORMATS, named_format
from seqloom.data.reading import Reading
from seqloom.data.sources import read_examples
from seqloom.data.writers.columns import write_conll
from seqloom.data.writers.json_lines import write_json_lines
from seqloom.data.writers.label_studio import write_label_studio
from seqloom.errors import InputError, offer

WRITERS: dict[str, Callable[[Corpus], Iterator[str]]] = {
    "conll": write_conll,
    "uner": partial(write_conll, universal=True),
    "jsonl": write_json_lines,
    "label-studio": write_label_studio,
}
_BY_SUFFIX = {".conll": "conll", ".iob2": "uner", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "label-studio"}
_TASKS = ("tag", "classify")
_TRIAL_EXAMPLES = 1000


def choose_target(out: Path, chosen: str | None) -> str:
    if chosen is not None and chosen not in WRITERS:
        raise InputError(f"--to: '{chosen}' is not a format that can be written. {offer(chosen, WRITERS)}")
    if chosen is None and suffix_of(out) not in _BY_SUFFIX:
        raise InputError(
            f"{out}: the name does not tell the format. End it in .conll, .iob2, .jsonl or, for Label Studio, .json; "
            "or name the format with --to."
        )
    return chosen or _BY_SUFFIX[suffix_of(out)]


def read_for_conversion(path: Path, reading: Reading, task: str | None) -> Corpus:
    """Rows with a blank label are kept: they are the ones to annotate."""
    task = task or _recognise_task(path, reading)
    if task in _TASKS:
        return load_corpus(path, reading, task, keep_blank=True)
    if task != "none":
        raise InputError(f"--task: '{task}' is not a kind of labels. {offer(task, [*_TASKS, 'none'])}")
    file = DataFile(path, reading)
    return Corpus([Part(file.name, list(read_examples(file)), file.recognised)])


def _recognise_task(path: Path, reading: Reading) -> str:
    """Never by falling back on none, which would drop the labels of a file that has one fault."""
    format = named_format(DataFile(path, reading))
    tasks = _TASKS if format is None or suffix_of(path) == ".tsv" else FORMATS[format].tasks
    if len(tasks) < len(_TASKS):
        return tasks[0] if tasks else "none"
    advice = "Say what it holds with --task tag, classify or, for texts alone, none."
    if is_pipe(path):
        raise InputError(f"{display_name(path)}: a pipe can be read only once. {advice}")
    faults = {}
    for task in _TASKS:
        try:
            examples = islice(read_examples(DataFile(path, reading, task)), _TRIAL_EXAMPLES)
            if any(example.tags or example.spans or example.labels for example in examples):
                return task
        except InputError as error:
            faults[task] = error
    if len({str(error) for error in faults.values()}) == 1 < len(faults):
        raise faults["tag"]  # it has nothing to do with the task
    raise InputError(f"{path}: found no labels that can be read. {advice} The first two then name the fault.")
