"""Language models: their scores, each causal encoder's cost, and what pretraining gives a tagger."""

from concurrent.futures import ThreadPoolExecutor
from statistics import fmean, median

import torch

import seqloom
from benchmarks.bench import Bench, timed
from benchmarks.corpora import FEW
from benchmarks.page import Table

RECIPES = (
    ("tinyshakespeare", {}),
    (
        "tinyshakespeare",
        {"width": 256, "layers": 2, "dropout": 0.15, "learning_rate": 0.005, "weight_decay": 0.1, "epochs": 10},
    ),
    (
        "ptb",
        {
            "unit": "word",
            "segmenter": "spaces",
            "min_count": 1,
            "width": 200,
            "dropout": 0.3,
            "learning_rate": 0.005,
            "epochs": 6,
        },
    ),
)
CAUSAL = (
    *({"encoder": name} for name in ("ffn", "rnn", "lstm", "gru", "cnn", "attention")),
    {"encoder": "attention", "context": 32, "kv_heads": 1, "global_tokens": 4},
)
PRETRAINING = (
    ("english", {"unit": "word", "vocabulary": 30_000, "epochs": 1}, ("conll2003",)),
    ("chinese", {"unit": "word", "segmenter": "none", "epochs": 3}, ("uner-zh-gsd",)),
)
SEEDS = (0, 1, 2)

_EQUAL_BUDGET = {"epochs": 2}
_ROUNDS = 5
_GROWTH_ROUNDS = 21
_GENERATED = 1000


def recipes(bench: Bench) -> Table:
    for corpus, _ in RECIPES:
        bench.splits(corpus)
    with ThreadPoolExecutor(bench.jobs) as pool:
        runs = list(pool.map(lambda recipe: bench.train(recipe[0], **recipe[1]), RECIPES))
    table = [["Corpus", "Settings", "Test loss", "Perplexity", "Parameters", "Tokens learned from", "Training, CPU s"]]
    for (corpus, settings), run in zip(RECIPES, runs, strict=True):
        model = seqloom.load(run.folder, threads=bench.threads)
        scores = model.evaluate(bench.splits(corpus).test)
        sizes = f"{model.info()['parameters']:,}", f"{sum(epoch['tokens'] for epoch in model.history):,}"
        found = f"{scores.loss:.3f}", f"{scores.perplexity:.2f}"
        table.append([corpus, _title(settings) or "the defaults", *found, *sizes, f"{run.cpu_seconds:.0f}"])
    return table


def causal(bench: Bench) -> Table:
    test = bench.splits("tinyshakespeare").test
    with ThreadPoolExecutor(bench.jobs) as pool:
        runs = list(pool.map(lambda shape: bench.train("tinyshakespeare", **shape | _EQUAL_BUDGET), CAUSAL))
    torch.set_num_threads(bench.threads)
    table = [["Settings", "Parameters", "Test loss", "Tokens learned a second", "Tokens generated a second"]]
    table[0] += ["Against PyTorch", "Time a token, at 10,000 against at 100"]
    for shape, run in zip(CAUSAL, runs, strict=True):
        model = seqloom.load(run.folder, threads=bench.threads)
        (first, _), (second, _) = run.curve  # the second epoch alone has no start-up in it
        learned = model.history[-1]["tokens"] / (second - first)
        network, ours, theirs = model.to_torch(), [], []
        for _ in range(_ROUNDS):
            ours.append(timed(_write, model.open_stream(), _GENERATED)[1])
            theirs.append(timed(_write_in_torch, network, _GENERATED)[1])
        quality = f"{model.info()['parameters']:,}", f"{model.evaluate(test).loss:.3f}"
        speeds = (f"{round(speed, -2):,.0f}" for speed in (learned, _GENERATED / min(ours)))
        table.append([_title(shape), *quality, *speeds, f"{min(theirs) / min(ours):.1f}", f"{_growth(model):.2f}"])
    return table


def pretraining(bench: Bench) -> Table:
    table = [["Corpus", "Pretrained on", "F1 without", "F1 with", "Gain", "Pretraining, CPU s"]]
    for text, settings, corpora in PRETRAINING:
        pretrained = bench.train(text, **settings)
        tokens = seqloom.load(pretrained.folder).info()["training"]["tokens"]
        for corpus in corpora:
            without, with_it = (_few_shot(bench, corpus + FEW, init) for init in (None, pretrained.folder))
            cells = (f"{fmean(scores):.1f} ({min(scores):.1f} to {max(scores):.1f})" for scores in (without, with_it))
            gain = f"{fmean(with_it) - fmean(without):+.1f}"
            source = f"{tokens:,} tokens; {_title(settings)}"
            table.append([corpus, source, *cells, gain, f"{pretrained.cpu_seconds:.0f}"])
    return table


def _few_shot(bench: Bench, corpus: str, init) -> list[float]:
    test = bench.splits(corpus).test
    with ThreadPoolExecutor(bench.jobs) as pool:
        runs = list(pool.map(lambda seed: bench.train(corpus, init=init, vectors="none", seed=seed), SEEDS))
    return [100 * seqloom.load(run.folder, threads=bench.threads).evaluate(test).f1 for run in runs]


def _title(settings: dict[str, object]) -> str:
    return " ".join(f"`{name}={value}`" for name, value in settings.items())


def _write(stream: seqloom.TextStream, tokens: int) -> str:
    return "".join(stream.generate(max_tokens=tokens, seed=0))


@torch.inference_mode()
def _write_in_torch(network: torch.nn.Module, tokens: int) -> None:
    """With the same carried state or cache, and without turning ids into text."""
    token, state = torch.zeros(1, 1, dtype=torch.long), network.encoder.initial_state(1)
    for _ in range(tokens):
        layers, state = network.encoder.step(network.embedding(token), state)
        token = torch.multinomial(network.logits(layers[-1][0]).softmax(dim=-1), 1)


def _growth(model: seqloom.Model) -> float:
    """The time for the next hundred tokens. Early and late take turns, so that the machine's slow spells hit both."""
    long, ratios = model.open_stream(), []
    _write(long, 10_000)
    for _ in range(_GROWTH_ROUNDS):
        short = model.open_stream()
        _write(short, 100)
        ratios.append(timed(_write, long, 100)[1] / timed(_write, short, 100)[1])
    return median(ratios)
