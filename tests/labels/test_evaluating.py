"""`evaluate --report`, `--against` and `--precision`."""

from pathlib import Path

import pytest
from scipy.stats import binomtest

import seqloom
from seqloom.data.example import Example, Span
from seqloom.evaluation.against import with_older
from seqloom.evaluation.diagnosis import Prediction, diagnose
from tests import samples
from tests.labels.conftest import questions
from tests.reports.conftest import HOSTILE


def answers(labels, scores=None):
    return [
        Prediction([label], {label: score}) for label, score in zip(labels, scores or [0.9] * len(labels), strict=True)
    ]


@pytest.mark.parametrize(("mended", "broken"), [(12, 3), (5, 5), (0, 0), (2, 9)])
def test_the_paired_test_is_mcnemars(mended, broken):
    new, old = (
        answers("a" * mended + "b" * broken + "a" * 40 + "bb"),
        answers("b" * mended + "a" * broken + "a" * 40 + "cc"),
    )
    examples = [Example(f"text {at}", labels=("a",)) for at in range(len(new))]
    found = with_older(diagnose(examples, new, "one label"), examples, new, old, kind="one label", name="v1")
    exact = binomtest(mended, mended + broken).pvalue if mended else 1
    assert found.against["p_value"] == pytest.approx(exact, abs=0.015)
    assert (found.against["mended"], [each["text"] for each in found.broken]) == (
        mended,
        [f"text {mended + n}" for n in range(broken)],
    )
    assert ("is better than v1" in repr(found)) == (mended == 12)


def test_the_min_score_that_is_named_is_the_lowest_that_reaches_the_precision():
    labels, scores = "ab" * 10 + "a" * 19 + "b", [0.4 + at / 100 for at in range(40)]
    examples = [Example("", labels=("a",))] * 40
    reached, never = diagnose(examples, answers(labels, scores), "one label", [0.95, 0.99]).min_scores
    assert (reached["min_score"], reached["coverage"], never["min_score"]) == (
        pytest.approx(0.591, abs=0.0011),
        0.5,
        None,
    )


def test_each_kind_of_span_mistake_is_told_apart():
    given = [Span(0, 4, "A"), Span(10, 12, "A"), Span(20, 22, "A")]
    found = [Span(0, 2, "A"), Span(10, 12, "B"), Span(30, 32, "B")]
    mistakes = diagnose(
        [Example("x" * 40, spans=tuple(given))], [Prediction(found, dict.fromkeys(found, 1))], "entities"
    ).mistakes
    assert {each["start"]: each["kind"] for each in mistakes} == {
        0: "wrong edges",
        10: "wrong types",
        20: "missed",
        30: "spurious",
    }


def test_the_page_needs_no_extra_and_keeps_text_as_text(run, browser, intents, classifier, models):
    rows = [*questions(30, seed=5), {"text": f"Where is my card? {HOSTILE}", "label": "loan"}]
    samples.write_rows(Path("a.jsonl"), rows)
    before = "import sys; sys.modules.update(dict.fromkeys(['torch', 'plotly']))"
    done = run(
        "evaluate", models / "intents", "a.jsonl", "--report=a.html", "--against", models / "classifier", before=before
    )
    assert "is better than classifier" in done.stdout
    page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
    page.goto(Path("a.html").absolute().as_uri())
    assert HOSTILE in page.inner_text("body") and "loan is taken for card: 1 time" in page.inner_text("body")
    assert (page.locator("img").count(), page.evaluate("document.documentElement.scrollWidth")) == (0, 375)


def test_what_is_refused(intents, tagger, character_model):
    for model, options, message in (
        (intents, {"against": tagger}, "another kind of answer"),
        (intents, {"precision": 95}, "such as 0.95"),
        (character_model, {"report": "a.html"}, "makes no mistakes"),
    ):
        with pytest.raises(seqloom.InputError, match=message):
            model.evaluate(questions(5), **options)
