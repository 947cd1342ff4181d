"""Few, changing and imperfect labels. Each figure is the mean of three draws from a training set."""

import json
import random
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import fmean

import numpy as np
import torch

import seqloom
from benchmarks.bench import Bench
from benchmarks.page import Table, spread
from benchmarks.peers import sentences
from seqloom.data.example import Example
from seqloom.data.loading import load_corpus
from seqloom.io.reading import Reading

_CORPUS = "banking77"
_COOKING = "../formats/fasttext/cooking.valid"
_DRAWS = range(3)
_PRESETS = {"seqloom `best`": {"preset": "best"}, "seqloom": {}}
_PEER = "MiniLM and logistic regression"
Examples = list[Example]


def _read(bench: Bench, name: str = _CORPUS) -> tuple[Examples, Examples]:
    torch.set_num_threads(bench.threads)
    warnings.simplefilter("ignore", UserWarning)
    splits = bench.splits(name)
    return splits.read(splits.train), splits.read(splits.test)


def _train(bench: Bench, examples: Examples, task: str = "classify", **settings: object) -> seqloom.Model:
    return seqloom.train(task, examples, threads=bench.threads, quiet=True, **settings)


def _each_class(examples: Examples, count: int, draw: int) -> Examples:
    by_label = defaultdict(list)
    for example in random.Random(draw).sample(examples, len(examples)):
        by_label[example.labels].append(example)
    return [example for own in by_label.values() for example in own[:count]]


def _texts(examples: Examples) -> list[str]:
    return [each.text for each in examples]


def _labels(examples: Examples) -> list[str]:
    return [each.labels[0] for each in examples]


def _accuracy(given: Iterable[str], examples: Examples) -> float:
    return 100 * fmean(map(str.__eq__, given, _labels(examples)))


def _peer(examples: Examples):
    return sentences.regression().fit(sentences.embed(_texts(examples)), _labels(examples))


def _table(header: list[str], draw: Callable[[int], dict[str, list[float]]]) -> Table:
    draws = []
    for number in _DRAWS:
        draws.append(draw(number))
        print(draws[-1], flush=True)
    rows = ([name, *map(spread, zip(*(each[name] for each in draws), strict=True))] for name in draws[0])
    return [header, *([*row, *[""] * (len(header) - len(row))] for row in rows)]


def few(bench: Bench) -> Table:
    train, test = _read(bench)

    def draw(number: int) -> dict[str, list[float]]:
        examples, rows = _each_class(train, 10, number), {}
        path = bench.work / "few.jsonl"
        path.write_text("".join(json.dumps({"text": each.text, "label": each.labels[0]}) + "\n" for each in examples))
        for name, settings in _PRESETS.items():
            out = bench.work / f"few-{number}-{settings.get('preset', 'default')}"
            command = ["seqloom", "train", "classify", path, "--out", out, "--overwrite", "--threads", bench.threads]
            command += [f"--{key}={value}" for key, value in settings.items()]
            run = bench.once(out, command.copy, r"^Dev: accuracy ([\d.]+)")
            rows[name] = [100 * bench.open(run).evaluate(test).accuracy, run.cpu_seconds]
        return rows | {_PEER: [_accuracy(_peer(examples).predict(sentences.embed(_texts(test))), test)]}

    return _table(["Tool", "Accuracy", "Training, CPU s"], draw)


def changing(bench: Bench) -> Table:
    """A model lacks a fifth of the classes, and then gains ten of them."""
    train, test = _read(bench)
    test = test[::2]

    def draw(number: int) -> dict[str, list[float]]:
        examples, rows = _each_class(train, 10, number), {}
        unseen = random.Random(number).sample(sorted({*_labels(train)}), 15)
        old, new = (
            [each for each in examples if (each.labels[0] in own) == is_in]
            for own, is_in in ((unseen, False), (unseen[:10], True))
        )
        is_old, is_new = ~np.isin(_labels(test), unseen), np.isin(_labels(test), unseen[:10])

        def accepted(scores: np.ndarray) -> float:
            return 100 * np.mean(scores[~is_old] >= np.quantile(scores[is_old], 0.1))

        def right(results: list) -> np.ndarray:
            return 100 * (np.array([each.label for each in results]) == _labels(test))

        for name, settings in _PRESETS.items():
            first = _train(bench, old, **settings)
            before = first.predict(_texts(test))
            rows[name] = [accepted(np.array([each.score for each in before]))]
            for data in (new, old + new):
                after = right(_train(bench, data, init=first).predict(_texts(test)))
                rows[name] += [(right(before) - after)[is_old].mean(), after[is_new].mean()]
        return rows | {_PEER: [accepted(_peer(old).predict_proba(sentences.embed(_texts(test))).max(axis=1))]}

    header = ["Tool", "Unseen classes' texts accepted, %", "With no old data: old classes lose", "New classes score"]
    return _table([*header, "With the old data: old classes lose", "New classes score"], draw)


def new_type(bench: Bench) -> Table:
    train, test = _read(bench, "conll2003")

    def only(examples: Examples, types: set[str]) -> Examples:
        return [
            replace(each, tags=None, spans=tuple(span for span in each.spans if span.label in types))
            for each in examples
        ]

    def draw(number: int) -> dict[str, list[float]]:
        drawn, added = random.Random(number).sample(train, 800), {("ORG", "PER", "LOC")[number]}
        old = {"LOC", "MISC", "ORG", "PER"} - added
        first = _train(bench, only(drawn[:500], old), "tag")
        second = _train(bench, only(drawn[500:], added), "tag", init=first)

        def f1(model: seqloom.Model, types: set[str]) -> float:
            return 100 * model.evaluate([replace(each, annotated=frozenset(types)) for each in only(test, types)]).f1

        return {"seqloom": [f1(first, old), f1(second, old), f1(second, added)]}

    return _table(["Tool", "Old types' F1 before", "After", "The new type's F1"], draw)


def wrong(bench: Bench) -> Table:
    train = _read(bench)[0]

    def draw(number: int) -> dict[str, list[float]]:
        chance, examples = random.Random(number), _each_class(train, 10, number)
        flipped, names = set(chance.sample(range(len(examples)), len(examples) // 20)), sorted({*_labels(train)})
        for at, each in enumerate(examples):
            others = [name for name in names if name not in each.labels]
            examples[at] = replace(each, id=at, labels=(chance.choice(others),) if at in flipped else each.labels)
        ours = [
            each["id"]
            for each in seqloom.check("classify", examples, folds=5, threads=bench.threads, quiet=True).suspects
        ]
        theirs = np.argsort(sentences.label_quality(_texts(examples), _labels(examples))).tolist()
        ranked = {"seqloom": ours, f"{_PEER}, with cleanlab": theirs}
        return {name: [100 * len(flipped & {*own[: len(flipped)]}) / len(flipped)] for name, own in ranked.items()}

    return _table(["Tool", "Flipped labels among as many top suspects, %"], draw)


def several(bench: Bench) -> Table:
    _read(bench)
    examples = load_corpus(bench.corpora / _COOKING, Reading(), "classify").examples
    names = sorted({label for each in examples for label in each.labels})

    def truth(own: Examples) -> np.ndarray:
        return np.array([np.isin(names, each.labels) for each in own])

    def draw(number: int) -> dict[str, list[float]]:
        test, train = examples[number::3], [each for at, each in enumerate(examples) if at % 3 != number]
        rows = {
            name: [100 * _train(bench, train, **settings).evaluate(test).micro_f1]
            for name, settings in _PRESETS.items()
        }
        given, wanted = sentences.several_labels(_texts(train), truth(train), _texts(test)), truth(test)
        return rows | {_PEER: [200 * (given & wanted).sum() / (given.sum() + wanted.sum())]}

    return _table(["Tool", "Micro F1"], draw)


def intervals(bench: Bench) -> Table:
    table = [
        ["Corpus", "Draws", "Intervals that hold the test score", "Their mean width", "Mean score in folds", "On test"]
    ]
    for name in ("trec", "sst2", "banking77", "waimai-10k"):
        (train, test), found = _read(bench, name), []
        for number in range(5):
            examples = random.Random(number).sample(train, 300)
            scores = seqloom.check(
                "classify", examples, folds=5, preset="fast", threads=bench.threads, quiet=True
            ).scores
            found.append(
                (
                    *scores.intervals["accuracy"],
                    scores.accuracy,
                    _train(bench, examples, preset="fast").evaluate(test).accuracy,
                )
            )
        low, high, in_folds, on_test = 100 * np.array(found).T
        means = (f"{each.mean():.1f}" for each in (high - low, in_folds, on_test))
        table.append([name, str(len(found)), str(((low <= on_test) & (on_test <= high)).sum()), *means])
        print(table[-1], flush=True)
    return table


def selecting(bench: Bench) -> Table:
    train, test = _read(bench)
    train = [replace(each, id=at) for at, each in enumerate(train)]

    def draw(number: int) -> dict[str, list[float]]:
        drawn, curve = random.Random(number).sample(train, 1500), []
        goal, labelled = 100 * _train(bench, drawn).evaluate(test).accuracy, drawn[:300]
        while len(labelled) <= len(drawn):
            model = _train(bench, labelled)
            curve.append((100 * model.evaluate(test).accuracy, len(labelled)))
            if curve[-1][0] >= goal:
                break
            labelled = labelled + [train[each.id] for each in seqloom.select(model, train, count=200)]
        needed = float(np.interp(goal, *zip(*curve[-2:], strict=True))) if curve[-1][0] >= goal else float("nan")
        return {"seqloom": [goal, needed, 100 * (1 - needed / len(drawn))]}

    return _table(["Tool", "Accuracy with 1,500 random labels", "Labels that `select` needs for it", "Fewer, %"], draw)
