"""Test scores, each beside the time taken to train and to predict."""

from functools import partial
from operator import eq
from statistics import fmean, median

from benchmarks.bench import Bench, Trained, timed
from benchmarks.corpora import CLASSIFICATION
from benchmarks.page import Table, ratio, spread
from benchmarks.peers import crfsuite, linear
from seqloom.data.example import Example


def span_f1(examples: list[Example], predicted: list[list]) -> float:
    """By exact character span, in per cent. With a span for each word, this is accuracy."""
    gold = {(number, *span) for number, example in enumerate(examples) for span in example.spans}
    found = {(number, *span) for number, spans in enumerate(predicted) for span in spans}
    return 200 * len(gold & found) / (len(gold) + len(found))


def our_spans(model, rows: list) -> list[list[tuple[int, int, str]]]:
    return [[(span.start, span.end, span.label) for span in result.spans] for result in model.stream(rows)]


def calibration(bench: Bench, name: str, runs: list[Trained]) -> str:
    return f"{fmean(bench.open(run).evaluate(bench.splits(name).test).calibration_error for run in runs):.3f}"


def tagging(bench: Bench) -> Table:
    table = [["Corpus", "Tool", "Test score", "Calibration error", "Training, CPU s", "Words a second"]]
    for name, seeds in (("resume-zh", 3), ("uner-zh-gsd", 1), ("gum-open", 1)):
        splits, per_word, runs = bench.splits(name), name == "gum-open", bench.seeds(name, seeds)
        test = splits.read(splits.test)
        peer, peer_seconds = timed(crfsuite.train, splits.read(splits.train), bench.work / f"{name}.crf", per_word)
        words = sum(len(example.words) for example in test)
        # Parts of speech are scored on given words, and Chinese entities are the same with or without them.
        rows = test if per_word else [example.text for example in test]
        ours = [timed(our_spans, bench.open(run), rows) for run in runs]
        for tool, error, training, outcomes in (
            ("seqloom", calibration(bench, name, runs), fmean(run.cpu_seconds for run in runs), ours),
            ("CRFsuite", "", peer_seconds, [timed(peer, test)]),
        ):
            score = f"{'accuracy' if per_word else 'F1'} {spread([span_f1(test, spans) for spans, _ in outcomes])}"
            speed = words / min(seconds for _, seconds in outcomes)
            table.append([name, tool, score, error, f"{training:.0f}", f"{round(speed, -3):,.0f}"])
    return table


_VARIANTS = {"seqloom": {}, "seqloom `fast`": {"preset": "fast"}}
_ROUNDS = 5


def classification(bench: Bench) -> Table:
    header = ["Corpus", "Tool", "Test accuracy", "Calibration error", "Training, CPU s"]
    table = [[*header, "Texts a second", "Against fastText"]]
    for name in CLASSIFICATION:
        splits = bench.splits(name)
        train, test = splits.read(splits.train), splits.read(splits.test)
        texts = [example.text for example in test]
        # For each tool: a way to get each seed's predictor anew, the calibration error, and the time to train.
        tools = {}
        for tool, settings in _VARIANTS.items():
            runs = bench.seeds(name, 3, **settings)
            loaders = [partial(_labeller, bench, run) for run in runs]
            tools[tool] = loaders, calibration(bench, name, runs), fmean(run.cpu_seconds for run in runs)
        for tool, (predict, seconds) in (
            ("TF-IDF, linear SVM", timed(linear.train_svm, train)),
            ("fastText", timed(linear.train_fasttext, train, bench.work / f"{name}.fasttext.txt", bench.threads)),
        ):
            tools[tool] = [lambda predict=predict: predict], "", seconds

        rounds = [{tool: timed(each[0][0](), texts)[1] for tool, each in tools.items()} for _ in range(_ROUNDS)]
        for tool, (loaders, error, training) in tools.items():
            scores = [100 * fmean(map(eq, load()(texts), (each.labels[0] for each in test))) for load in loaders]
            speed = (
                f"{round(len(test) / median(each[tool] for each in rounds), -2):,.0f}",
                ratio([each["fastText"] / each[tool] for each in rounds]),
            )
            table.append([name, tool, spread(scores), error, f"{training:.0f}", *speed])
    return table


def _labeller(bench: Bench, run: Trained) -> linear.Predict:
    model = bench.open(run)
    return lambda texts: [each.label for each in model.stream(texts)]
