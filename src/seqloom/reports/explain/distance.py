"""How a token's influence on an output fades with the distance between them."""

import numpy as np
import torch

from seqloom.render import charts
from seqloom.render.blocks import Text
from seqloom.reports.explain.subject import Part, Subject
from seqloom.reports.measuring import influence

_REACH = 40
_OUTPUTS = 12


def influence_by_distance(subject: Subject) -> Part:
    encoder, time = subject.network.encoder, 2 * _REACH + _OUTPUTS
    vectors = subject.vectors[torch.arange(time) % len(subject.vectors)]
    count = int(encoder.output_lengths(torch.tensor([time])))
    # An encoder that shortens the text has fewer outputs, and each is taken to stand at its share of the way.
    places = range(_REACH, _REACH + _OUTPUTS)
    norms = influence(encoder, vectors, [place * count // time for place in places]).numpy()
    around = np.mean(
        [row[place - _REACH : place + _REACH + 1] for place, row in zip(places, norms, strict=True)], axis=0
    )
    shares, distances = around / (around.max() or 1), np.arange(-_REACH, _REACH + 1)

    felt = distances[shares > 0]
    numbers = {"distance": distances.tolist(), "share": shares.tolist()}
    if subject.is_bag:
        about = "A bag has no layer that joins tokens, so each output is its own token's vector, and nothing fades."
        return Part("Influence and distance", [Text(about)], numbers)
    if encoder.receptive_field is not None and encoder.receptive_field <= _REACH:
        reading = (
            f"Its receptive field is {encoder.receptive_field} tokens: past that edge a token has no influence at all."
        )
    else:
        reading = (
            f"Ten tokens back, a token has {shares[_REACH - 10]:.2g} of the greatest influence; {_REACH} back, "
            f"{shares[0]:.2g}."
        )
        reading += " A straight slope on this scale is a gradient that vanishes exponentially."
    reading += " It reads left to right, so later tokens have none." * bool(encoder.causal and felt.min(initial=0) < 0)
    chart = charts.lines(
        "The norm of an output's gradient, as a share of the greatest",
        {"influence": (distances.tolist(), [share or None for share in shares])},
        x="the input's place, in tokens from the output",
        y="share",
        log_y=True,
    )
    chart.data[0]["mode"], chart.layout["xaxis"]["range"] = "lines+markers", [-_REACH - 1, _REACH + 1]
    method = Text(
        f"The mean for {_OUTPUTS} outputs of the top layer, with the text repeated or cut to {time} tokens.", aside=True
    )
    return Part("Influence and distance", [Text(reading), chart, method], numbers)
