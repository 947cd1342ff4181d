"""Test scores, each beside the time taken to train and to predict."""

from statistics import fmean

from benchmarks.bench import Bench, timed
from benchmarks.corpora import CLASSIFICATION, TAGGING, as_raw_text
from benchmarks.page import Table
from benchmarks.peers import crfsuite, linear
from seqloom.data.example import Example


def span_f1(examples: list[Example], predicted: list[list]) -> float:
    """By exact character span, in per cent. With a span for each word, this is accuracy."""
    gold = {(number, *span) for number, example in enumerate(examples) for span in example.spans}
    found = {(number, *span) for number, spans in enumerate(predicted) for span in spans}
    return 200 * len(gold & found) / (len(gold) + len(found))


def our_spans(model, rows: list) -> list[list[tuple[int, int, str]]]:
    return [[(span.start, span.end, span.label) for span in result.spans] for result in model.stream(rows)]


def tagging(bench: Bench) -> Table:
    table = [["Corpus", "Tool", "Test score", "Training, s", "Words a second"]]
    for name in TAGGING:
        splits, per_word = bench.splits(name), name == "gum-open"
        test = splits.read(splits.test)
        peer, peer_seconds = timed(crfsuite.train, splits.read(splits.train), bench.work / f"{name}.crf", per_word)
        words = sum(len(example.words) for example in test)
        for tool, training, (spans, seconds) in (
            ("seqloom", bench.train(name).seconds, timed(our_spans, bench.load(name), test)),
            ("CRFsuite", peer_seconds, timed(peer, test)),
        ):
            score = f"{span_f1(test, spans):.1f} {'accuracy' if per_word else 'F1'}"
            table.append([name, tool, score, f"{training:.0f}", f"{round(words / seconds, -3):,.0f}"])
    return table


def raw_text(bench: Bench) -> Table:
    table = [["Corpus", "F1 on given tokens", "F1 on raw text", "Difference"]]
    for name in ("conll2003", "uner-zh-gsd"):
        splits, model = bench.splits(name), bench.load(name)
        test = splits.read(splits.test)
        raw = [as_raw_text(example) for example in test]
        given_f1 = 100 * model.evaluate(splits.test).f1
        raw_f1 = span_f1(raw, our_spans(model, [example.text for example in raw]))
        table.append([name, f"{given_f1:.1f}", f"{raw_f1:.1f}", f"{raw_f1 - given_f1:+.1f}"])
    return table


def classification(bench: Bench) -> Table:
    table = [["Corpus", "Tool", "Test accuracy", "Training, s", "Texts a second"]]
    for name in CLASSIFICATION:
        splits = bench.splits(name)
        train, test = splits.read(splits.train), splits.read(splits.test)
        model = bench.load(name)
        tools = {
            "seqloom": (
                lambda texts, model=model: [each.label for each in model.stream(texts)],
                bench.train(name).seconds,
            ),
            "TF-IDF, linear SVM": timed(linear.train_svm, train),
            "fastText": timed(linear.train_fasttext, train, bench.work / f"{name}.fasttext.txt", bench.threads),
        }
        for tool, (predict, training) in tools.items():
            labels, seconds = timed(predict, [example.text for example in test])
            accuracy = 100 * fmean(example.labels == (label,) for example, label in zip(test, labels, strict=True))
            table.append([name, tool, f"{accuracy:.1f}", f"{training:.1f}", f"{round(len(test) / seconds, -2):,.0f}"])
    return table
