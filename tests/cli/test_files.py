"""The commands on users' own files."""

import csv
import json
from datetime import datetime

import pyarrow
import pytest
from openpyxl import load_workbook
from pyarrow import parquet

import seqloom
from tests import samples
from tests.cli.test_commands import CORE_ONLY, rows_of

pytestmark = pytest.mark.filterwarnings("ignore::seqloom.TrainingWarning")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def topics(classifier, models):
    return models / "classifier"


def table_of(path, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, **dialect))


def test_a_csv_table_comes_back_with_new_columns(command, topics, classifier, tmp_path):
    (tmp_path / "a.csv").write_text(
        '\ufeffMay\n編號;Text;label\n007; soup;=1\n008;\n009;"籃球\ngoal";x\n', encoding="utf-8"
    )
    assert command("predict", topics, "a.csv", "--out", "b.csv")[:2] == (0, "")
    title, header, *rows = table_of(tmp_path / "b.csv", delimiter=";")
    assert (title, header) == (["\ufeffMay"], ["編號", "Text", "label", "predicted_label", "predicted_score"])
    assert [row[:3] for row in rows] == [["007", " soup", "=1"], ["008", "", ""], ["009", "籃球\ngoal", "x"]]
    expected = classifier.predict([row[1] for row in rows])
    assert [row[3:] for row in rows] == [[each.label, str(each.score)] for each in expected]

    assert "already exists" in command("predict", topics, "b.csv", "--out", "a.csv")[2]
    command("predict", topics, "b.csv", "--out", "c.tsv")
    assert table_of(tmp_path / "c.tsv", delimiter="\t")[1][-3:] == [
        "predicted_score",
        "predicted_label_2",
        "predicted_score_2",
    ]


def test_excel_and_parquet_keep_their_types(command, topics, tmp_path):
    columns = {"day": [datetime(2024, 5, 1)], "n": [3], "text": ["zero naught"]}
    samples.write_workbook(tmp_path / "a.xlsx", May=[list(columns), [each for [each] in columns.values()]])
    parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    for suffix in ("xlsx", "parquet"):
        assert command("predict", topics, f"a.{suffix}", "--out", f"b.{suffix}")[0] == 0
    [_, in_excel] = load_workbook(tmp_path / "b.xlsx")["May"].values
    [in_parquet] = parquet.read_table(tmp_path / "b.parquet").to_pylist()
    assert in_excel == tuple(in_parquet.values())
    assert in_excel[:4] == (datetime(2024, 5, 1), 3, "zero naught", "01")


def test_a_bad_row_leaves_the_old_table(command, topics, tmp_path):
    (tmp_path / "a.csv").write_text("text,n\nsoup,1\na,b,c\n")
    (tmp_path / "b.xlsx").write_text("old")
    assert command("predict", topics, "a.csv", "--out", "b.xlsx", "--overwrite")[0] == 2
    assert samples.folder_bytes(tmp_path).keys() == {"a.csv", "b.xlsx"}
    assert (tmp_path / "b.xlsx").read_text() == "old"


def test_every_kind_of_model_fills_a_table(command, tagger, multi_labeller, character_model, models, tmp_path):
    multi_labeller.save("several")
    for model, text, cell in ((models / "tagger", "saw Ada", "Ada [PER]"), ("several", "we saw soup", "food")):
        command("predict", model, "--text", text, "--out", "a.csv", "--overwrite")
        assert table_of(tmp_path / "a.csv")[1][:2] == [text, cell]
    command("predict", models / "characters", "--text", "red", "--out", "a.csv", "--overwrite")
    assert float(table_of(tmp_path / "a.csv")[1][1]) == character_model.predict("red").log_prob


def test_min_score_leaves_unsure_answers_out(command, topics, tagger, word_tagger, multi_labeller):
    rows = rows_of(command("predict", topics, "--text", "soup bread", "--text", "", "--min-score", 0.6)[1])
    assert [row["label"] for row in rows] == ["food", None]
    assert "between 0 and 1" in command("predict", topics, "--text", "a", "--min-score", 80)[2]

    for model, row, left_out in ((tagger, {"tokens": ["Ada", "in", "Oslo"]}, "O"), (word_tagger, "the qq runs", None)):
        whole = model.predict(row)
        least = min(whole.spans, key=lambda span: span.score)
        cut = model.predict(row, min_score=least.score + 1e-6)
        assert cut.spans == [span for span in whole.spans if span is not least]
        assert (cut.tokens, cut.tags.count(left_out)) == (whole.tokens, whole.tags.count(left_out) + 1)
    assert (
        multi_labeller.predict("we saw soup").labels != multi_labeller.predict("we saw soup", min_score=1).labels == []
    )


def test_evaluate_lists_its_mistakes(command, topics, tmp_path):
    rows = [{"text": "soup", "label": "food"}, {"text": "=goal tennis", "label": "food", "id": 7}]
    samples.write_rows(tmp_path / "a.jsonl", rows)
    for name in ("errors.jsonl", "errors.csv"):
        status, report, _ = command("evaluate", topics, "a.jsonl", "--errors", name)
    assert status == 0
    assert all(
        part in report for part in ("Rule: A text is right", "95% intervals: accuracy 0.0 to 100.0", "expected \\")
    )
    [mistake] = rows_of((tmp_path / "errors.jsonl").read_text())
    assert (mistake["expected"], mistake["predicted"], mistake["place"], mistake["id"]) == (
        "food",
        "sport",
        "a.jsonl:2",
        7,
    )
    assert table_of(tmp_path / "errors.csv")[1][1:4] == ["food", "sport", "'=goal tennis"]
    assert "another --errors" in command("evaluate", topics, "a.jsonl", "--errors", "a.jsonl", "--overwrite")[2]


def test_a_language_model_has_intervals_too(character_model):
    evaluation = character_model.evaluate(samples.sentence_rows(50, seed=3))
    low, high = evaluation.intervals["perplexity"]
    assert low < evaluation.perplexity < high


def test_predictions_can_be_corrected_and_trained_on_again(command, tagger, models, tmp_path):
    samples.write_rows(tmp_path / "new.jsonl", [{"text": row["text"]} for row in samples.entity_rows(30, seed=9)])
    command("predict", models / "tagger", "new.jsonl", "--out", "guesses.jsonl")
    assert '<Label value="LOC"/>' in command("convert", "guesses.jsonl", "--out", "tasks.json")[1]
    tasks = json.loads((tmp_path / "tasks.json").read_bytes())
    (tmp_path / "export.json").write_text(json.dumps([task | {"annotations": task["predictions"]} for task in tasks]))
    assert tagger.evaluate("export.json").f1 == 1


def test_check_runs_without_torch_and_train_agrees(run, command, tmp_path):
    rows = [(row["text"], "about it", row["label"]) for row in samples.class_rows(60)] + [
        ("x", "y", "Food"),
        ("z", "", ""),
    ]
    samples.write_workbook(tmp_path / "a.xlsx", data=[("subject", "body", "label"), *rows])
    columns = ("--text-column", "subject", "--text-column", "body")
    checked = run("check", "classify", "a.xlsx", *columns, before=CORE_ONLY)
    assert (checked.returncode, checked.stderr) == (0, "")
    settings = [f"--set={name}={value}" for name, value in samples.QUICK.items() if name not in ("threads", "quiet")]
    status, _, messages = command("train", "classify", "a.xlsx", *columns, "--out", "model", *settings)
    assert status == 0
    for said in ("61 texts; excel, sheet 'data', text from 'subject + body'", "a final stop: 1", "blank label: 1"):
        assert said in checked.stdout
        assert said in messages
    # The model remembers its columns.
    assert rows_of(command("predict", "model", "a.xlsx")[1])[-2]["text"] == "x\ny"


def test_yes_or_no_answers_teach_each_label_apart():
    """Each text is asked about one label, so silence on the other must not count as a no."""
    both = [{"text": f"soup goal {n}", "label": "sport" if n % 8 else "food", "answer": "accept"} for n in range(80)]
    neither = [{"text": f"we saw {n}", "label": ("food", "sport")[n % 2], "answer": "reject"} for n in range(40)]
    model = seqloom.train("classify", both + neither, **samples.QUICK)
    assert [sorted(each.labels) for each in model.predict(["soup goal", "we saw"])] == [["food", "sport"], []]


def test_odd_characters_pass_through_every_command(command, tmp_path):
    texts = ["x" * 300_000, "\0\x1b[2J\x7f", "\ud800 \udfff"]
    rows = [{"text": f"Ada {text}", "spans": [[0, 3, "P\ud800\x1b"]]} for text in texts]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for arguments in (
        "train tag a.jsonl --out m --vectors none --encoder bag --epochs 1 --set width=8 --set window=24",
        "check tag a.jsonl",
        "evaluate m a.jsonl --errors errors.parquet",
        "predict m a.jsonl --out b.csv",
        "convert a.jsonl --out b.json",
        "convert a.jsonl --out b.iob2",
    ):
        status, output, messages = command(*arguments.split())
        assert (status, "\x1b" in output + messages) == (0, False), arguments
