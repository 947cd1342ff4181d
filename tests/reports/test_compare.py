import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import f1_score

import seqloom
from seqloom import InputError
from seqloom.evaluation import paired
from seqloom.render import charts
from seqloom.reports.compare import trials as trials
from seqloom.reports.compare.candidates import plan
from seqloom.reports.compare.outcomes import Limits, Outcome, Ranking, Run
from tests import samples
from tests.reports.conftest import HOSTILE

pytestmark = pytest.mark.filterwarnings("ignore::seqloom.TrainingWarning")

ROWS = [row | {"label": HOSTILE if row["label"] == "01" else row["label"]} for row in samples.class_rows(150)]
ROWS += [{"text": f"{HOSTILE} 餃子 {number}", "label": ["food", "sport"][number % 2]} for number in range(40)]
CHEAP = [{"encoder": "bag"}, {"name": "wide", "encoder": "bag", "width": 32}]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def outcome(name, wrong, speed, *, megabytes=1, parameters=1):
    right = np.ones(400)
    right[list(wrong)] = 0
    [candidate] = plan("classify", None, [{"name": name}], {})
    tally = np.stack([right, np.ones(400)])[..., None]
    return Outcome(candidate, [Run(Path(), tally, 0, "", [], 0, 0, speed, parameters, 0, megabytes * 10**6, {})])


def test_the_cheapest_that_cannot_be_told_from_the_best_is_recommended():
    field = [
        outcome("best", range(80), 10, megabytes=9),
        outcome("other mistakes", range(100, 188), 50, parameters=9),
        outcome("as fast and smaller", range(200, 288), 47, megabytes=5),
        # The same score, but every mistake of the best's and more. Only pairing tells that.
        outcome("surely worse", range(88), 500),
    ]

    def choice(*limits):
        return getattr(Ranking(field, Limits(*limits), 1).recommended, "name", None)

    assert [choice(None, None), choice(48, 2), choice(100, None), choice(1000, None)] == [
        "as fast and smaller",
        "surely worse",
        "surely worse",
        None,
    ]


@pytest.mark.parametrize(("metric", "average"), [("micro_f1", "micro"), ("macro_f1", "macro")])
def test_tallies_give_scikit_learns_scores_under_any_weights(metric, average):
    random = np.random.default_rng(0)
    (gold, guess), weights = random.random((2, 50, 3)) < 0.4, random.integers(3, size=50).astype(float)
    pairs = [tuple({"abc"[at] for at in np.flatnonzero(row)} for row in pair) for pair in zip(gold, guess, strict=True)]
    counts = paired.tally(pairs, metric, "abc", per_word=False)
    assert paired.score(counts, weights) == approx(f1_score(gold, guess, average=average, sample_weight=weights))


@pytest.mark.parametrize(
    ("curve", "bar", "sign", "hopeless"),
    [
        ([0.5, 0.5], 0.9, 1, False),
        ([0.5, 0.55, 0.56], 0.9, 1, True),
        ([0.3, 0.5, 0.6], 0.9, 1, False),
        ([3, 2.9, 2.9], 2, -1, True),
    ],
)
def test_only_a_candidate_that_is_far_behind_and_slow_is_dropped(curve, bar, sign, hopeless):
    assert trials.is_hopeless(curve, bar, sign) == hopeless


def test_the_usual_candidates():
    names = [each.name for each in plan("tag", None, None, {})]
    assert names[:8] == ["bag", "rnn", "ffn", "gru", "lstm", "cnn", "bilstm", "attention"]
    assert names[8:] == [f"bilstm {change}" for change in ("merge=sum", "merge=average", "freeze=false", "layers=2")]
    baseline, *others = plan("classify", None, None, {"vectors": "none"})
    assert not (baseline.settings.ngrams or baseline.settings.context_features)
    assert all(each.settings.freeze for each in others)
    assert [each.name for each in plan("lm", ["attention", "rnn"], None, {})] == ["rnn", "attention"]


def test_the_command_its_page_and_the_command_that_it_prints(command, view, tmp_path):
    for name, rows in (("a b.jsonl", ROWS), ("test.jsonl", samples.class_rows(30, seed=2))):
        samples.write_rows(Path(name), rows)
    flags = ["--vectors", "none", "--epochs", 2, "--set", "width=16", "--set", "dev_share=0.3", "--threads", 1]
    status, printed, _ = command(
        "compare", "classify", "a b.jsonl", "--encoders", "ffn,bag", "--test", "test.jsonl", "--out", "r", *flags
    )
    results = json.loads(Path("r/results.json").read_bytes())
    assert (status, sorted(path.name for path in Path("r").iterdir())) == (0, ["best", "report.html", "results.json"])
    assert [each["encoder"] for each in results["candidates"]] == ["bag", "ffn"]
    assert f"Use {results['recommended']}" in printed
    assert results["test"]["accuracy"] == seqloom.load("r/best").evaluate("test.jsonl").accuracy
    [chosen] = (each for each in results["candidates"] if each["name"] == results["recommended"])
    assert chosen["score"] == approx(seqloom.load("r/best").info()["training"]["dev"]["accuracy"])

    assert command(*shlex.split(results["command"])[1:])[0] == 0
    assert seqloom.load("model").history == seqloom.load("r/best").history
    with view(tmp_path / "r" / "report.html") as page:
        assert page.inner_text(".lead").startswith("Use ")
        assert HOSTILE in [text.replace("\u200b", "") for text in page.locator(".ytick").all_text_contents()]
        assert HOSTILE in page.inner_text("#part-6")


def test_with_no_time_the_baseline_still_finishes_and_the_rest_are_named():
    comparison = seqloom.compare("tag", samples.entity_rows(100), budget=1e-4, **samples.TINY)
    results = comparison.to_dict()
    assert [(each["name"], each["ending"]) for each in comparison.candidates] == [("bag", "out of time")]
    assert len(results["skipped"]) == 10
    assert "Skipped 10 candidates (no time left): rnn, ffn" in comparison.to_html()
    assert comparison.best.predict("we saw Ada").spans[0].text == "Ada"


@pytest.mark.slow
def test_language_models_over_two_seeds_and_under_a_limit_that_none_meets(view, tmp_path):
    Path("c.toml").write_text('epochs = 1\n[[candidates]]\nencoder = "bag"\n')
    settings = {key: value for key, value in samples.TINY.items() if key != "epochs"}
    comparison = seqloom.compare(
        "lm", samples.sentence_rows(200), config="c.toml", seeds=2, max_size=1e-6, out="r", **settings
    )
    [only] = comparison.candidates
    assert [each["seed"] for each in only["seeds"]] == [0, 1]
    assert only["score"] == approx(np.mean([each["curve"][-1] for each in only["seeds"]]), abs=0.02)
    assert (comparison.best, Path("r/best").exists()) == (None, False)
    with view(tmp_path / "r" / "report.html") as page:
        assert page.inner_text(".lead").startswith("No candidate is within the limits")


def test_a_stopped_comparison_resumes_without_training_again(monkeypatch):
    write, trained = trials.write_model, []

    def stop_once(task, *arguments, **options):
        trained.append(task.settings.width)
        if len(trained) == 2:
            raise KeyboardInterrupt
        write(task, *arguments, **options)

    def compare(rows=ROWS, **options):
        return seqloom.compare("classify", rows, candidates=CHEAP, out="r", **samples.TINY, **options)

    monkeypatch.setattr(trials, "write_model", stop_once)
    with pytest.raises(KeyboardInterrupt):
        compare()
    for rows, options, message in ((ROWS, {}, "resume=True"), (ROWS[1:], {"resume": True}, "the input has changed")):
        with pytest.raises(InputError, match=message):
            compare(rows, **options)
    assert [each["name"] for each in compare(resume=True).candidates] == ["bag", "wide"]
    assert (trained, [path.name for path in Path().iterdir()]) == ([24, 32, 32], ["r"])
    with pytest.raises(InputError, match="overwrite=True"):
        compare()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "`budget`"),
        ({"encoders": "bag,lstn"}, "Did you mean 'lstm'"),
        ({"encoders": "bag,bag"}, "two candidates"),
        ({"encoder": "cnn"}, "`encoders`"),
        ({"candidates": [{"seed": 1}]}, "comparable"),
        ({"candidates": ["cnn"]}, "table of settings"),
        ({"test": "none.jsonl"}, "cannot read"),
        ({"dev_share": 1e-6}, "too little data"),
    ],
)
def test_faults_are_found_before_any_training(options, message):
    with pytest.raises(InputError, match=message):
        seqloom.compare("classify", ROWS, out="r", **samples.TINY | options)
    assert not list(Path().iterdir())


def test_the_names_of_points_that_crowd_go_to_different_sides():
    crowd = [charts.Point(name, 1000 + at, 90, 88, 92, "all") for at, name in enumerate(["gru", "lstm", "rnn"])]
    [drawn] = charts.points("", [*crowd, charts.Point("bag", 9000, 80, 78, 82, "all")], {"all": ""}, x="", y="").data
    assert len(set(drawn["textposition"][:3])) == 3


def test_a_long_name_is_wrapped_and_stays_on_the_plot():
    places = {"bilstm layers=2": 1000, "attention": 1100, "bag + n-grams": 9000}
    items = [charts.Point(name, x, 90, 88, 92, "all") for name, x in places.items()]
    [drawn] = charts.points("", items, {"all": ""}, x="", y="").data
    assert drawn["text"] == ["bilstm<br>layers=2", "attention", "bag + n-grams"]
    assert "left" not in drawn["textposition"][0]
    assert "right" not in drawn["textposition"][2]
