import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from seqloom.data.example import Example, Span
from seqloom.evaluation.metrics import score_classes, score_spans
from seqloom.text.schemes import tags_to_runs

tag = st.sampled_from(["O", "B-X", "I-X", "B-Y", "I-Y"])


@given(st.lists(st.lists(st.tuples(tag, tag), min_size=1), min_size=1, max_size=5))
def test_entity_scores_match_seqeval(sentences):
    gold, guess = ([["B-X"]] + [[pair[side] for pair in pairs] for pairs in sentences] for side in (0, 1))
    examples = [Example("", spans=tuple(map(Span._make, tags_to_runs(tags)))) for tags in gold]
    ours = score_spans(examples, [list(map(Span._make, tags_to_runs(tags))) for tags in guess], per_word=False)
    report = classification_report(gold, guess, output_dict=True, zero_division=0)
    for name, score in [("micro avg", ours), *ours.labels.items()]:
        expected = [report[name][key] for key in ("precision", "recall", "f1-score")]
        assert [score.precision, score.recall, score.f1] == pytest.approx(expected)


@given(st.lists(st.tuples(st.sets(st.sampled_from("abc")), st.sets(st.sampled_from("abd")))))
def test_class_scores_match_scikit_learn(pairs):
    gold, guess = zip(*pairs, ({"a"}, {"b"}), strict=True)
    ours = score_classes([Example("", labels=tuple(labels)) for labels in gold], guess, multi_label=True)
    binary = MultiLabelBinarizer().fit(gold + guess).transform
    assert ours.accuracy == pytest.approx(accuracy_score(binary(gold), binary(guess)))
    assert ours.macro_f1 == pytest.approx(f1_score(binary(gold), binary(guess), average="macro"))
    assert ours.micro_f1 == pytest.approx(f1_score(binary(gold), binary(guess), average="micro"))


def test_types_that_a_text_does_not_annotate_are_not_errors():
    example = Example("", spans=(Span(0, 1, "X"),), annotated=frozenset("X"))
    assert score_spans([example], [[Span(0, 1, "X"), Span(2, 3, "Y")]], per_word=False).precision == 1
