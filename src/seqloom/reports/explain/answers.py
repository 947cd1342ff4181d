"""The prediction, and how much each token bore on it: what the model would have said without that token."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from seqloom.data.example import Example
from seqloom.render import charts
from seqloom.render.blocks import Block, Fold, Shaded, Table, Text, marked
from seqloom.reports.explain.subject import Part, Subject, visible
from seqloom.reports.measuring import all_real
from seqloom.runtime.engines.classifier import Classifier
from seqloom.runtime.engines.language import LanguageModel
from seqloom.runtime.engines.tagger import Tagger
from seqloom.runtime.results import MultiLabelled
from seqloom.training.networks import LanguageNetwork, TaggerNetwork

_TITLE = "The prediction"
_MOST_STRIPS = 6
_LEAST_SCALE = 0.5  # or a token that hardly matters would be as deep as can be, for want of one that does
_LEAST_BEARING = 0.05
_HIDDEN = (
    "Blue tokens support it and orange ones oppose it: each shows how far its log odds fall when that token's "
    "vector is zeros."
)


def of(subject: Subject) -> tuple[str, Part]:
    """With a sentence that sums it up."""
    return {"tag": _tags, "classify": _classes, "lm": _next_tokens}[subject.model.task](subject)


def _strip(title: str, subject: Subject, bearing: Any) -> Shaded:
    return Shaded(title, subject.tokens, bearing.tolist(), max(float(abs(bearing).max()), _LEAST_SCALE))


def _log_odds(logits: torch.Tensor, chosen: Sequence[int]) -> torch.Tensor:
    """Of some of a softmax's answers together. Unlike a probability, they still move when the model is sure."""
    inside = torch.isin(torch.arange(logits.shape[-1]), torch.tensor(chosen))
    return logits[..., inside].logsumexp(dim=-1) - logits[..., ~inside].logsumexp(dim=-1)


def _classes(subject: Subject) -> tuple[str, Part]:
    model, text = subject.answering, subject.text
    assert isinstance(model, Classifier)
    [result] = model.predict([Example(text)])
    chosen = (result.labels if isinstance(result, MultiLabelled) else [])[:_MOST_STRIPS] or [next(iter(result.scores))]
    # Whole texts go through the whole model, so that its n-grams lose the token too.
    without = [text, *(text[:start] + text[end:] for start, end in subject.extents)]
    logits = model.calibration.slope * torch.tensor(model.scored(list(map(Example, without))).scores)
    bearing = {}
    for label in chosen:
        at = model.labels.index(label)
        odds = logits[:, at] if model.manifest.multi_label else _log_odds(logits, [at])
        bearing[label] = odds[0] - odds[1:]
    top = dict(list(result.scores.items())[:8])
    blocks: list[Block] = [charts.bars("Probabilities", list(top), top.values(), x="", form=".1%", strong=chosen[0])]
    blocks += (_strip(f"What bore on “{label}”", subject, own) for label, own in bearing.items())
    blocks.append(
        Text(
            "Blue tokens support the label and orange ones oppose it: each shows how far the label's log odds fall "
            "when that token is deleted.",
            aside=True,
        )
    )
    most, strongest = bearing[chosen[0]].max(dim=0)
    summary = f"The model gives “{chosen[0]}” a probability of {top[chosen[0]]:.1%}. " + (
        f"The token that does most for it is “{subject.tokens[strongest]}”."
        if most >= _LEAST_BEARING
        else "No one token does much for it: deleting any leaves it about as likely."
    )
    return summary, Part(
        _TITLE, blocks, result.to_dict() | {"bearing": {key: own.tolist() for key, own in bearing.items()}}
    )


def _tags(subject: Subject) -> tuple[str, Part]:
    model, tokens = subject.answering, subject.tokens
    assert isinstance(model, Tagger)
    [result], per_word = model.predict([Example(subject.text)]), model.manifest.per_word
    labels = model.labels + ["O"] * (not per_word)
    chances = np.add.reduceat(model.marginals([Example(subject.text)])[1], np.arange(0, model.tagset.size, 4), axis=1)
    by_tag = _tags_with_each_hidden(subject, model)

    # Each is a title, a label, and the tokens that have it.
    targets = [
        (
            f"“{span.text}” as {span.label}",
            labels.index(span.label),
            [at for at, (start, _) in enumerate(subject.extents) if span.start <= start < span.end],
        )
        for span in result.spans
    ]
    summary = "The model finds " + ", ".join(
        f"{title} ({span.score:.0%})" for (title, *_), span in zip(targets[:_MOST_STRIPS], result.spans, strict=False)
    )
    summary += f", and {len(targets) - _MOST_STRIPS} more." if len(targets) > _MOST_STRIPS else "."
    if not targets:
        at, label = map(int, np.unravel_index(chances[:, :-1].argmax(), chances[:, :-1].shape))
        targets = [(f"“{tokens[at]}” as {labels[label]}", label, [at])]
        summary = f"The model finds nothing. The nearest is {targets[0][0]}, at {chances[at, label]:.1%}."
    held = torch.stack(
        [_log_odds(by_tag[:, own], range(4 * label, 4 * label + 4)).mean(dim=1) for _, label, own in targets]
    )
    bearing, titles = held[:, :1] - held[:, 1:], [title for title, *_ in targets]

    likely = np.sort(np.argsort(-chances.max(axis=0))[:12])
    blocks: list[Block] = [
        marked(subject.text, [(span.start, span.end, f"{span.label} {span.score:.0%}") for span in result.spans]),
        charts.heatmap(
            "Each token's probability of each label, before calibration",
            chances.T[likely],
            rows=[labels[at] for at in likely],
            columns=tokens,
            extent=(0, 1),
            form=".2f",
        ),
        *_bearings(titles, subject, bearing),
    ]
    numbers = {"probabilities": dict(zip(labels, chances.T.tolist(), strict=True)), "bearing": bearing.tolist()}
    return summary, Part(_TITLE, blocks, result.to_dict() | numbers)


def _tags_with_each_hidden(subject: Subject, model: Tagger) -> torch.Tensor:
    """(1 + tokens, tokens, tags): log probabilities."""
    network, text = subject.network, subject.text
    assert isinstance(network, TaggerNetwork)
    if subject.hides_vectors:
        vectors = subject.with_each_hidden()
        return network.head.log_marginals(network.score_tags(vectors, all_real(vectors)), all_real(vectors))
    gaps = [text[end:start] for (_, end), (start, _) in pairwise(subject.extents)]
    texts = [
        "".join(
            gap + ("_" if at == hidden else word)
            for at, (gap, word) in enumerate(zip(["", *gaps], subject.tokens, strict=True))
        )
        for hidden in range(-1, len(subject.tokens))
    ]
    return (
        torch.tensor(model.marginals(list(map(Example, texts)))[1])
        .clamp(min=1e-30)
        .log()
        .view(len(texts), len(subject.tokens), -1)
    )


def _bearings(titles: Sequence[str], subject: Subject, bearing: torch.Tensor) -> list[Block]:
    method = Text(
        _HIDDEN if subject.hides_vectors else _HIDDEN.replace("'s vector is zeros", " is blanked out"), aside=True
    )
    if len(titles) <= _MOST_STRIPS:
        strips = [_strip(f"What bore on {title}", subject, own) for title, own in zip(titles, bearing, strict=True)]
        return [*strips, method]
    grid = charts.heatmap(
        "What bore on each answer", bearing.tolist(), rows=titles, columns=subject.tokens, signed=True
    )
    return [grid, method]


def _next_tokens(subject: Subject) -> tuple[str, Part]:
    model, network = subject.model, subject.network
    assert isinstance(model, LanguageModel) and isinstance(network, LanguageNetwork)
    [result], vectors = model.predict([Example(subject.text)]), subject.with_each_hidden()
    states = network.encoder(vectors, all_real(vectors))
    if not model.is_running:  # each line is read afresh
        lines = np.split(np.arange(len(subject.ids)), np.flatnonzero(subject.ids == subject.ids[0])[1:])
        states = torch.cat([network.encoder(vectors[:, own], all_real(vectors[:, own])) for own in lines], dim=1)
    best = network.logits(states[0]).softmax(dim=-1).topk(min(3, len(model.units)))
    guesses = [
        {visible(model.units.strings[unit]): chance for unit, chance in zip(*own, strict=True)}
        for own in zip(best.indices.tolist(), best.values.tolist(), strict=True)
    ]
    held = _log_odds(network.logits(states[:, -1]), [int(best.indices[-1, 0])])
    tokens, bits, following = (
        list(map(visible, result.tokens)),
        -np.array(result.log_probs) / np.log(2),
        next(iter(guesses[-1])),
    )
    rows = [
        [token, f"{surprise:.1f}", "   ".join(f"“{unit}” {chance:.0%}" for unit, chance in own.items())]
        for token, surprise, own in zip(tokens, bits, guesses, strict=True)
    ]
    table = Table(["Token", "Surprise, bits", "Its best guesses for this place"], rows, (0, 2))
    blocks: list[Block] = [
        Shaded("Surprise at each token: deeper is less expected", tokens, (-bits).tolist(), 12),
        table if len(rows) <= 20 else Fold("The surprise and the best guesses at each token", [table]),
        _strip(f"What bore on “{following}”, its guess for what comes next", subject, held[0] - held[1:]),
        Text(_HIDDEN, aside=True),
    ]
    summary = (
        f"The text has a perplexity of {result.perplexity:,.1f}. The model is most surprised by "
        f"“{tokens[int(bits[:-1].argmax())]}”, "
        f"and expects “{following}” next ({guesses[-1][following]:.0%})."
    )
    return summary, Part(
        _TITLE, blocks, result.to_dict() | {"guesses": guesses, "bearing": (held[0] - held[1:]).tolist()}
    )
