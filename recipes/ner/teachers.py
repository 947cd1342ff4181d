"""Open text, labelled as `seqloom train --teacher` would label it. One run of that takes one language's teachers."""

from pathlib import Path

import torch

from recipes import prose
from seqloom.data.example import Example
from seqloom.data.loading import load_corpus
from seqloom.io.reading import Reading
from seqloom.training.distillation.distiller import Distiller
from seqloom.training.distillation.plan import plan_distillation
from seqloom.training.progress import Reporter
from seqloom.training.run import choose_device
from seqloom.training.settings import Settings
from seqloom.training.tasks.tagging import Tagging

# The corpus that fits the teacher or picks its texts, the teacher, its other labels, its text, and its minutes.
TEACHERS = {
    "english": ("uner-en-ewt", "dslim/bert-base-NER", {"MISC": ""}, prose.english_wikipedia, 12),
    "chinese": ("uner-zh-gsd", "google-bert/bert-base-chinese", None, prose.chinese, 18),
}


def taught(language: str, corpora: Path, *, threads: int, device: str) -> list[Example]:
    name, teacher, labels, text, minutes = TEACHERS[language]
    reading = Reading(relabel={"OTH": "", "O": ""})
    train, dev = (load_corpus(corpora / name / f"{split}.iob2", reading, "tag") for split in ("train", "dev"))
    torch.set_num_threads(threads)
    distiller = Distiller(
        distillation=plan_distillation(
            "tag", name, teacher, [{"text": each} for each in text(corpora)], labels, minutes
        ),
        kind=Tagging,
        settings=Settings.for_task("tag", {}),
        init=None,
        reading=Reading(),
        threads=threads,
        device=choose_device(device),
        reporter=Reporter(quiet=False),
    )
    return [example for example in distiller.prepare(train, dev).train.examples if example.soft is not None]
