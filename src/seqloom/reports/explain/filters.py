"""A convolution's filters: the phrases that fire each, and which way it pushes the answer."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from seqloom.render.blocks import Block, Fold, Table, Text
from seqloom.reports.explain.mechanisms import by_layer, inputs_of
from seqloom.reports.explain.subject import Part, Subject, visible
from seqloom.reports.measuring import all_real
from seqloom.runtime.engines.language import LanguageModel
from seqloom.training.networks import ClassifierNetwork, LanguageNetwork, TaggerNetwork

_FILTERS_SHOWN = 10
_LONGEST_QUOTE = 9
_FILTERS_AT_ONCE = 64
_LEAST_PUSH = 0.005


def filters(subject: Subject) -> Part:
    encoder: Any = subject.network.encoder
    # Above the first layer of an encoder that shortens the text, a step stands for no one stretch of tokens.
    layers = list(encoder.layers)[: None if encoder.keeps_length else 1]
    drawn, numbers, before, after = list[list[Block]](), [], 0, 0
    for layer, (responses,) in zip(layers, inputs_of(subject, [layer.norm for layer in layers]), strict=True):
        found, firing = list(_excitements(subject.tokens, layer, responses[0], before, after)), layer.norm(responses[0])
        steps = firing.argmax(dim=0)
        for each, own, (label, push) in zip(found, firing.T, _pushes(subject, layer, steps), strict=True):
            strongest = own.topk(min(2, len(own)))
            phrases = [
                _phrase(subject.tokens, int(step) * layer.stride) for step in strongest.indices[strongest.values > 0]
            ]
            each |= {"phrases": phrases, "towards": label, "push": push}
        numbers.append(found)
        rows = [
            [f"{each['filter']}", "  ·  ".join(each["phrases"]), each["towards"], f"{each['push']:+.2f}"]
            for each in sorted(found, key=lambda each: -each["push"])
            if each["phrases"] and each["push"] >= _LEAST_PUSH
        ]
        header = ["Filter", "Fires at", "Pushes towards", "By"]
        first, rest = (Table(header, own, (1, 2)) for own in (rows[:_FILTERS_SHOWN], rows[_FILTERS_SHOWN:]))
        blocks: list[Block] = [
            first,
            *[Fold(f"The other {len(rest.rows)} filters that fire", [rest])] * bool(rest.rows),
        ]
        drawn.append(blocks if rows else [Text("No filter of this layer moves the answer on this text.")])
        before, after = (
            reach + max(layer.edges(span)[side] for span in layer.spans) for side, reach in enumerate((before, after))
        )
    about = (
        "Each filter slides along the text and fires at a pattern, here in brackets between its neighbours. Its push "
        "is how far an answer's logit falls, beside the others', when that filter is switched off. A higher layer's "
        "filters see further."
    )
    return Part("Convolution filters", [Text(about), *by_layer(drawn)], numbers)


def _phrase(tokens: list[str], at: int) -> str:
    at = min(at, len(tokens) - 1)
    return " ".join([*tokens[max(at - 1, 0) : at], f"[{tokens[at]}]", *tokens[at + 1 : at + 2]])


def _pushes(subject: Subject, layer: Any, steps: Tensor) -> Iterator[tuple[str, float]]:
    """For each filter, the answer that it raises most: the text's, or that at the step where it fires hardest."""
    model = subject.model
    names = (
        list(map(visible, model.units.strings)) if isinstance(model, LanguageModel) else [*model.labels, "no entity"]
    )
    for chosen in torch.arange(len(steps)).split(_FILTERS_AT_ONCE):
        switches = (torch.arange(len(steps)) != chosen[:, None])[:, None]
        with layer.norm.register_forward_hook(lambda _, __, normed, switches=switches: normed * switches):
            without = _logits(subject, steps[chosen])
        gains = _logits(subject, steps[chosen]) - without
        if not model.manifest.multi_label:
            gains -= gains.mean(dim=1, keepdim=True)
        pushes, best = gains.max(dim=1)
        yield from zip((names[at] for at in best.tolist()), pushes.tolist(), strict=True)


def _logits(subject: Subject, steps: Tensor) -> Tensor:
    """(copies of the text, answers), each copy at its own step."""
    network, vectors = subject.network, subject.vectors.expand(len(steps), -1, -1)
    mask = all_real(vectors)
    if isinstance(network, ClassifierNetwork):
        return network.score_labels(network.summarise(vectors, mask, mask)[:, None], mask[:, :1])
    states = network.encoder(vectors, mask)[torch.arange(len(steps)), steps]
    if isinstance(network, LanguageNetwork):
        return network.logits(states)
    assert isinstance(network, TaggerNetwork)
    return torch.stack([tags.logsumexp(dim=1) for tags in network.head(states).split(4, dim=1)], dim=1)


def _excitements(tokens: list[str], layer: Any, responses: Tensor, before: int, after: int) -> Iterator[dict[str, Any]]:
    """`before` and `after` are how far the layers below reach."""
    for kernel, (span, own) in enumerate(zip(layer.spans, responses.chunk(len(layer.spans), dim=1), strict=True)):
        starts = [step * layer.stride - layer.edges(span)[0] for step in range(len(own))]
        grams = [
            _quoted(tokens[max(start - before, 0) : max(start + span + after + 1, 0)])
            for start in starts
            if start < len(tokens)
        ]
        best = own[: len(grams)].topk(min(3, len(grams)), dim=0)
        for at, (steps, values) in enumerate(zip(best.indices.T.tolist(), best.values.T.tolist(), strict=True)):
            yield {
                "filter": kernel * own.shape[1] + at + 1,
                "ngrams": [[grams[step], value] for step, value in zip(steps, values, strict=True)],
            }


def _quoted(tokens: list[str]) -> str:
    half = _LONGEST_QUOTE // 2
    return " ".join(tokens if len(tokens) <= _LONGEST_QUOTE else [*tokens[:half], "…", *tokens[-half:]])
