"""One page on what a model did with a text."""

from collections.abc import Sequence
from typing import Any

import torch

from seqloom.data.example import Example
from seqloom.data.sources import Source
from seqloom.errors import InputError
from seqloom.io.reading import Reading
from seqloom.nn import Attention, Convolutional, Recurrent
from seqloom.render.blocks import Section, Text
from seqloom.reports.explain import answers, backbone, contexts, distance, filters, mechanisms, probes
from seqloom.reports.explain.subject import Part, Subject
from seqloom.reports.report import Report
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.cascade import Cascade
from seqloom.training.run import torch_scope

_MECHANISMS = {Recurrent: mechanisms.recurrent, Convolutional: filters.filters, Attention: mechanisms.attention}


def explain(
    model: Engine[Any], texts: Sequence[str], *, word: str | None, probe: Source | None, reading: Reading, threads: int
) -> Report:
    if not 1 <= len(texts) <= 2 or not all(isinstance(text, str) for text in texts):
        raise InputError("--text: give one text, or two to see how a word's vector differs between them.")
    if word is not None and len(texts) == 1:
        raise InputError("--word: it is compared between two texts. Give a second --text that holds it too.")
    with torch_scope(threads, 0, torch.device("cpu")), torch.no_grad():
        subject, *others = (Subject(model, text) for text in texts)
        summary, answer = answers.of(subject)
        parts: dict[str, Part] = {"prediction": answer}
        if subject.network.backbone is None:
            parts["influence"] = distance.influence_by_distance(subject)
        else:
            parts["backbone"] = backbone.attention(subject)
        if mechanism := _MECHANISMS.get(type(subject.network.encoder)):
            parts["mechanism"] = mechanism(subject)
        if others:
            parts["contexts"] = contexts.two_contexts(subject, others[0], word)
        if probe is not None:
            parts["probe"] = probes.by_layer(subject.model, probe, reading)
    opening = [Text(f"{_described(subject)} Every number here is this model's own.", aside=True)]
    numbers = {"text": subject.text, "tokens": subject.tokens} | {name: part.numbers for name, part in parts.items()}
    return Report(
        "What the model did", summary, opening, [Section(part.title, part.blocks) for part in parts.values()], numbers
    )


def _described(subject: Subject) -> str:
    settings, shape = subject.model.manifest.settings, subject.model.manifest.backbone
    sentences = [
        f"The encoder is {settings['encoder']}, {settings.get('layers', 1)} deep and {settings['width']} wide."
    ]
    if settings["encoder"] == "bag":
        sentences = [
            f"The encoder is a bag, which has no layers and passes each token's {settings['width']} numbers on."
        ]
    if settings.get("ngrams"):
        sentences.append("A linear model over n-grams has a say in the prediction too.")
    if shape:
        sentences.insert(
            0, f"The backbone is {settings['backbone']}, {shape['layers']} deep and {shape['width']} wide."
        )
    if isinstance(cascade := subject.answering, Cascade):
        is_passed = (cascade.first_reading([Example(subject.text)])[1].doubts > cascade.bar).any()
        asked = "asks its large model about" if is_passed else "lets its small model answer"
        sentences.insert(0, f"This cascade {asked} this text. All below the prediction is of the large model.")
    return " ".join(sentences)
