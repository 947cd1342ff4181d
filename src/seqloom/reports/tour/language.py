"""Lessons 8 and 9: from text to numbers, and from numbers to tags and classes."""

import math
from collections.abc import Iterator, Sequence
from itertools import product, repeat

import torch
from torch import Tensor, nn

from seqloom.nn import Bag, MeanPooling, Recurrent, SoftmaxHead
from seqloom.nn.padding import length_mask
from seqloom.render import charts
from seqloom.render.blocks import Block, Code, Grid, Table, Text, marked
from seqloom.reports.measuring import all_real
from seqloom.reports.tour.lesson import Classifier, Found, Options, fit, listed, row
from seqloom.text.schemes import tags_to_runs
from seqloom.text.tokens import tokenize

_WIDTH, _STEPS, _NO_TARGET = 16, 80, -100
_PADDED = 10
_DIARY = [
    "我 今天 去 學校",
    "我 今天 去 公園",
    "我 今天 在 家",
    "我 明天 去 學校",
    "他 今天 去 學校",
    "我 今天 去 學校",
]
_FLIGHT = "I have flight to New York at 5pm."
_TAGS = ["O", "B-GPE", "I-GPE", "B-TIME", "I-TIME"]
_REVIEW = "這部電影非常精彩，我很喜歡。"


class _Reader(nn.Module):
    """A table of vectors for the tokens of some sentences, under another module. Row 0 is padding."""

    def __init__(self, sentences: Sequence[Sequence[str]], above: nn.Module) -> None:
        super().__init__()
        self.rows = {token: at for at, token in enumerate(dict.fromkeys(t for each in sentences for t in each), 1)}
        self.table, self.above = nn.Embedding(len(self.rows) + 1, _WIDTH, padding_idx=0), above

    def ids(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        return _padded([[self.rows[token] for token in each] for each in sentences], 0).to(self.table.weight.device)

    def forward(self, ids: Tensor) -> Tensor:
        return self.above(self.table(ids), ids > 0)


class _EachStep(nn.Module):
    def __init__(self, encoder: Recurrent, answers: int) -> None:
        super().__init__()
        self.encoder, self.head = encoder, SoftmaxHead(input_width=encoder.output_width, tags=answers)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        return self.head(self.encoder(inputs, mask))


def _padded(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    return nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=value)


def text(options: Options, found: Found) -> Iterator[Block]:
    tokens, table = ["狗", "咬", "人"], nn.Embedding(3, 4)
    one_hot = torch.eye(len(tokens))
    found |= {"product": (one_hot @ table.weight).tolist(), "lookup": table(torch.arange(3)).tolist()}
    yield Text(
        "A token begins as a one-hot vector, as long as the vocabulary. Multiplying that by a table picks one row, "
        "so we just look the row up: a short, dense vector that can be learned."
    )
    yield Table(
        ["Token", "One-hot", "× the table"],
        [
            [token, listed(own), listed(dense, 2)]
            for token, own, dense in zip(tokens, one_hot, found["product"], strict=True)
        ],
        (0, 1, 2),
    )

    lengths = torch.tensor([6, 15])
    mask = length_mask(lengths, _PADDED)
    found["padded"] = (torch.arange(1, _PADDED + 1) * mask).tolist()
    yield Text(
        f"A batch is a rectangle. To fit {_PADDED} steps, a short text is padded, with a mask so that the padding "
        "counts for nothing, and a long one is cut. seqloom reads a long text in overlapping windows instead, and "
        "loses none of it."
    )
    rows = [
        [f"{length}", " ".join(map(str, ids)), " ".join(row(own)), f"{max(length - _PADDED, 0)}"]
        for length, ids, own in zip(lengths.tolist(), found["padded"], mask, strict=True)
    ]
    yield Table(["Tokens", "Ids", "Mask", "Lost"], rows, (1, 2))

    vectors = table(torch.tensor([[0, 1, 2], [2, 1, 0]]))
    summaries = {
        "bag": MeanPooling(width=4)(Bag(input_width=4, width=4)(vectors, all_real(vectors)), all_real(vectors)),
        "recurrent": Recurrent(input_width=4, width=4, cell="rnn").final_state(vectors, all_real(vectors)),
    }
    found["distance"] = {name: float(torch.dist(*own)) for name, own in summaries.items()}
    yield Text(
        "狗咬人 (dog bites man) and 人咬狗 (man bites dog) have the same tokens. Their mean cannot tell them "
        "apart, and a recurrent state can."
    )
    yield Table(
        ["Summary", "狗咬人", "人咬狗", "Distance"],
        [
            [name, *(listed(each, 2) for each in own), *row([found["distance"][name]], 2)]
            for name, own in summaries.items()
        ],
        (0, 1, 2),
    )
    yield from _chain_rule(options, found)


def _chain_rule(options: Options, found: Found) -> Iterator[Block]:
    sentences = [["<s>", *line.split(), "</s>"] for line in _DIARY]
    vocabulary = len({token for each in sentences for token in each}) + 1
    model = _Reader(sentences, _EachStep(Recurrent(input_width=_WIDTH, width=_WIDTH), vocabulary)).to(options.device)
    ids, words = model.ids(sentences), sentences[0]
    fit(model, repeat((ids[:, :-1], ids[:, 1:].masked_fill(ids[:, 1:] == 0, _NO_TARGET)), 2 * _STEPS))
    chances = model(ids[:1, :-1])[0].softmax(dim=-1).gather(1, ids[0, 1:, None])[:, 0].tolist()
    counts = [sum(each[:end] == words[:end] for each in sentences) for end in range(1, len(words) + 1)]
    found |= {"chances": chances, "probability": math.prod(chances)}
    yield Text(
        "By the chain rule, a sentence's probability is the product of each word's, given those before it. An LSTM "
        f"learns these from {len(_DIARY)} sentences, and comes close to counting them: "
        f"{'、'.join(line.replace(' ', '') for line in _DIARY)}."
    )
    rows = [
        [
            f"P({words[at + 1]} | {''.join(words[1 : at + 1]) or words[0]})",
            f"{counts[at + 1]}/{counts[at]}",
            f"{chance:.3f}",
            f"{math.prod(chances[: at + 1]):.3f}",
        ]
        for at, chance in enumerate(chances)
    ]
    yield Table(["Factor", "By counting", "By the LSTM", "Product so far"], rows)


def _journeys() -> Iterator[tuple[list[str], list[int]]]:
    """Tokens and their tags. The sentence to be tagged is not among them."""
    frames = ["I have flight to {} at {}.", "We fly to {} at {}.", "A train from {} leaves at {}."]
    for frame, city, hour in product(frames, ["New York", "San Jose", "Paris", "Taipei"], ["5pm", "9am", "noon"]):
        if (sentence := frame.format(city, hour)) != _FLIGHT:
            tokens, tags = tokenize(sentence).strings, []
            for token in tokens:
                own = next((own for own in (tokenize(city).strings, tokenize(hour).strings) if token in own), None)
                tags.append(0 if own is None else (1 if own[0] in city else 3) + (token != own[0]))
            yield tokens, tags


def tagging(options: Options, found: Found) -> Iterator[Block]:
    sentences, tags = zip(*_journeys(), strict=True)
    encoder = Recurrent(input_width=_WIDTH, width=_WIDTH, bidirectional=True, layers=3)
    model, tokens = _Reader(sentences, _EachStep(encoder, len(_TAGS))).to(options.device), tokenize(_FLIGHT)
    fit(model, repeat((model.ids(sentences), _padded(tags, _NO_TARGET).to(options.device)), _STEPS))
    ids = model.ids([tokens.strings])
    chances = model(ids)[0].softmax(dim=-1)
    found["tags"] = chosen = [_TAGS[at] for at in chances.argmax(dim=1).tolist()]
    yield Text(
        "A tagger gives each token a softmax over tags. B begins an entity, I goes on with it, and O is outside. "
        f"This one has learned from {len(sentences)} sentences like “{_FLIGHT}”, but not from that one."
    )
    yield Table(
        ["Token", *_TAGS, "Tag"],
        [
            [token, *(f"{each:.2f}" for each in own), tag]
            for token, own, tag in zip(tokens.strings, chances, chosen, strict=True)
        ],
        (0, 6),
    )
    yield marked(
        _FLIGHT, [(tokens.starts[first], tokens.ends[stop - 1], label) for first, stop, label in tags_to_runs(chosen)]
    )

    vectors = model.table(ids)
    layers = encoder.layer_outputs(vectors, all_real(vectors))
    found["layers"] = [list(each.shape) for each in layers]
    yield Text("It has three stacked layers. Each reads the outputs of the one below, in both directions.")
    yield Code(" → ".join(f"{tuple(each.shape)}" for each in (vectors, *layers)))
    yield Grid(
        [
            charts.heatmap(
                f"Layer {depth}",
                each[0].T.tolist(),
                rows=None,
                columns=tokens.strings,
                y="units",
                signed=True,
                extent=(-1, 1),
            )
            for depth, each in enumerate(layers, 1)
        ]
    )
    yield from _two_ways(vectors.cpu(), tokens.strings, found)
    yield from _sentiment(options, found)


def _two_ways(vectors: Tensor, tokens: list[str], found: Found) -> Iterator[Block]:
    width, mask = 2, all_real(vectors)
    encoders = {
        merge: Recurrent(input_width=_WIDTH, width=width, bidirectional=True, merge=merge)
        for merge in ("concat", "sum", "average")
    }
    for encoder in encoders.values():
        encoder.load_state_dict(encoders["concat"].state_dict())
    outputs = {merge: encoder(vectors, mask)[0] for merge, encoder in encoders.items()}
    found["merged"] = {merge: own[0].tolist() for merge, own in outputs.items()}
    yield Text(
        f"A two-way layer has two states at each token, and three ways to merge them. With d = {width} units each "
        f"way, at “{tokens[0]}”:"
    )
    yield Table(
        ["Merge", "Output", "Width"],
        [[merge, listed(own), f"{len(own)}"] for merge, own in found["merged"].items()],
        (0, 1),
    )

    both = outputs["concat"]
    found |= {
        "rightward": both[-1, :width].tolist(),
        "leftward": both[0, width:].tolist(),
        "final": encoders["concat"].final_state(vectors, mask)[0].tolist(),
    }
    yield Text("Two states have read the whole sentence, and they stand at opposite ends. Together they sum it up.")
    names = {
        f"Left to right, at “{tokens[-1]}”": "rightward",
        f"Right to left, at “{tokens[0]}”": "leftward",
        "The sentence": "final",
    }
    yield Table(["State", "Value"], [[title, listed(found[name])] for title, name in names.items()], (0, 1))


def _sentiment(options: Options, found: Found) -> Iterator[Block]:
    opinions = [
        (["無聊", "糟糕", "難看"], ["很失望", "不推薦", "不喜歡"]),
        (["精彩", "感人", "好看"], ["很喜歡", "很推薦", "很滿意"]),
    ]
    reviews = {
        f"{thing}{degree}{quality}，我{feeling}。": label
        for label, own in enumerate(opinions)
        for thing, degree, quality, feeling in product(["這部電影", "這本書"], ["非常", "有點"], *own)
    }
    del reviews[_REVIEW]
    sentences, encoder = (
        [tokenize(each).strings for each in reviews],
        Recurrent(input_width=_WIDTH, width=_WIDTH, bidirectional=True),
    )
    model = _Reader(sentences, Classifier(encoder, 2)).to(options.device)
    fit(model, repeat((model.ids(sentences), torch.tensor(list(reviews.values()), device=options.device)), _STEPS // 2))
    chances = dict(
        zip(
            ("negative", "positive"),
            model(model.ids([tokenize(_REVIEW).strings]))[0].softmax(dim=0).tolist(),
            strict=True,
        )
    )
    found["sentiment"] = chances
    yield Text(
        f"A linear head on those two states is a classifier. This one has learned from {len(reviews)} short "
        "reviews, and now reads another."
    )
    yield Table(
        ["Text", *chances, "Answer"],
        [[_REVIEW, *(f"{each:.3f}" for each in chances.values()), max(chances, key=chances.__getitem__)]],
        (0, 3),
    )
