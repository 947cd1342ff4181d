"""`check --folds`, and the sheet that it writes."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

import seqloom
from seqloom.data.example import Example
from seqloom.data.split import fold_numbers, folded
from tests import samples
from tests.labels.conftest import questions

QUICK = samples.QUICK | {"epochs": 1, "folds": 3}


@given(st.lists(st.tuples(st.sampled_from(["a", "A ", "b", "c", "d", "e", "f"]), st.sampled_from("xy")), min_size=1))
def test_copies_share_a_fold(rows):
    folds = fold_numbers([Example(text, labels=(label,)) for text, label in rows], 3, seed=0)
    assert len({(folded(text), fold) for (text, _), fold in zip(rows, folds, strict=True)}) == len(
        {folded(text) for text, _ in rows}
    )


def test_a_document_shares_a_fold_and_labels_are_spread():
    rows = [
        Example(f"text {at}" if at % 4 else "Plan", document=str(at // 4), labels=("ab"[at // 4 % 2],))
        for at in range(80)
    ]
    folds = fold_numbers(rows, 5, seed=1)
    assert (folds.reshape(-1, 4) == folds[::4, None]).all()
    assert set(Counter(zip(folds, (each.labels for each in rows), strict=True)).values()) == {8}


def test_a_tables_documents_cannot_be_learned_by_heart():
    lines = [f"{at // 5},note {'abcdefghijklmnopqrst'[at // 5] * 5} {at},{'xy'[at // 5 % 2]}" for at in range(100)]
    scores = {}
    for column in ("document", "ward"):
        Path("a.csv").write_text("\n".join([f"{column},text,label", *lines]))
        scores[column] = seqloom.check("classify", "a.csv", **QUICK).scores.accuracy
    assert scores["document"] < 0.75 and scores["ward"] > 0.95


def test_flipped_labels_come_first_and_the_corrected_sheet_is_read_back(command):
    rows = questions(120)
    rows[0]["text"] = "=1+1 " + rows[0]["text"]
    wrong = {at: rows[at]["label"] for at in (7, 50, 99)}
    samples.write_rows(
        Path("a.jsonl"),
        [
            row | {"label": "fee" if row["label"] == "card" else "card"} if at in wrong else row
            for at, row in enumerate(rows)
        ],
    )
    flags = ["--folds=3", "--vectors=none", "--encoder=bag", "--epochs=1", "--set=width=16", "--threads=1"]
    status, printed, _ = command("check", "classify", "a.jsonl", *flags, "--out=fix.xlsx", "--json")
    report = json.loads(printed)
    assert (status, {each["id"]: each["suggested"] for each in report["suspects"][:3]}) == (0, wrong)
    low, high = report["scores"]["intervals"]["accuracy"]
    assert low < report["scores"]["accuracy"] == report["curve"][-1]["score"] < high
    book = load_workbook("fix.xlsx")
    header, *lines = book.active.rows
    assert [cell.value for cell in header] == ["id", "text", "label", "suggested", "suspicion", "place"]
    assert not any(cell.data_type == "f" for line in lines for cell in line)
    for line in lines[:3]:
        line[2].value = line[3].value
    book.save("fix.xlsx")
    seqloom.convert("fix.xlsx", "back.jsonl")
    back = [json.loads(line) for line in Path("back.jsonl").read_text().splitlines()]
    assert sorted((each["text"], each["label"]) for each in back) == sorted(
        (each["text"], each["label"]) for each in rows
    )


def test_a_missing_span_and_a_wrong_type_are_suspected():
    rows = samples.entity_rows(150)
    rows += [
        {"id": "missing", "text": "we saw Oslo today", "spans": []},
        {"id": "type", "text": "the Ada went", "spans": [[4, 7, "LOC"]]},
    ]
    checked = seqloom.check("tag", rows, out="fix.csv", **QUICK | {"encoder": "ffn", "adversarial": 0, "epochs": 2})
    found = {
        each["id"]: [[span["label"] for span in each[side]] for side in ("given", "suggested")]
        for each in checked.suspects[:2]
    }
    assert found == {"missing": [[], ["LOC"]], "type": [["LOC"], ["PER"]]}
    assert "Ada [PER]" in repr(checked) and "The last doubling" in repr(checked)
    assert seqloom.check("tag", "fix.csv").to_dict()["labels"] == checked.to_dict()["labels"]


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("classify", {"folds": 1}, "2 folds or more"),
        ("lm", {"folds": 5}, "a tagger's or a classifier's"),
        ("classify", {"folds": 50}, "only 9 different texts"),
        ("classify", {"out": "a.csv"}, "needs `folds`"),
        ("classify", {"folds": 2, "out": "a.doc"}, "does not tell the format"),
        ("classify", {"folds": 2, "widht": 3}, "Did you mean 'width'"),
    ],
)
def test_what_is_refused(task, options, message):
    with pytest.raises(seqloom.InputError, match=message):
        seqloom.check(task, questions(9), **options)
    assert not list(Path().iterdir())


def test_what_the_sheet_cannot_hold_is_reported():
    rows = [row | {"annotated": ["PER", "LOC"]} for row in samples.entity_rows(30)]
    checked = seqloom.check("tag", rows, out="fix.conll", **QUICK)
    cases = [case["text"] for problem in checked.problems for case in problem["cases"]]
    assert cases.count("which types were looked for") == 30
