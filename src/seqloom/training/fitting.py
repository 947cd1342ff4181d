"""From labelled data to a trained network, whether it is then saved or only scored."""

from typing import Any

import numpy as np
import torch

from seqloom.data.corpus import Corpus
from seqloom.data.example import read_tokens
from seqloom.text.tokens import is_unspaced
from seqloom.training.checkpoint import Checkpoint
from seqloom.training.loop import Loop
from seqloom.training.networks import Network
from seqloom.training.process_group import ProcessGroup
from seqloom.training.progress import Reporter
from seqloom.training.settings import Settings
from seqloom.training.tasks.classification import Classification
from seqloom.training.tasks.labelled import LabelledTask
from seqloom.training.tasks.pretrained import with_best_backbone
from seqloom.training.tasks.probe import Probe
from seqloom.training.tasks.tagging import Tagging
from seqloom.training.tasks.task import Task

LABELLED: dict[str, type[LabelledTask[Any]]] = {"tag": Tagging, "classify": Classification}
_SAMPLED_TEXTS = 1000


def is_by_character(corpus: Corpus) -> bool:
    """Whether most of its tokens are Chinese characters."""
    tokens = read_tokens(corpus.examples[:: 1 + len(corpus.examples) // _SAMPLED_TEXTS], per_word=False)
    return bool(np.array(list(map(is_unspaced, tokens.forms)))[tokens.form_at].sum() > len(tokens) / 2)


def chosen_task(name: str, corpus: Corpus, settings: Settings) -> tuple[type[LabelledTask[Any]], Settings]:
    settings = with_best_backbone(name, corpus, settings, may_probe=True)
    return Probe if settings.probe else LABELLED[name], settings


def fit(
    task: Task[Any],
    device: torch.device,
    reporter: Reporter,
    checkpoint: Checkpoint | None = None,
    group: ProcessGroup | None = None,
    *,
    resume: bool = False,
) -> tuple[Network, dict[str, Any]]:
    """The network, and the story of its training. Small data is too dear to leave a tenth of it unlearned."""
    if isinstance(task, Probe):
        return task.fit(device, reporter)
    loop = Loop(task, task.build().to(device), checkpoint or Checkpoint(), reporter, group)
    if resume:
        loop.resume()
    network = loop.fit()
    task.settle(network)
    if isinstance(task, LabelledTask) and task.will_learn_dev:
        reporter.say("Learning from the dev texts too, now that they have been scored.")
        network = Loop(task, task.take_in_dev(network), Checkpoint(), reporter, group).finish()
    return network, loop.record()
