import gzip
import json
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

import seqloom
from seqloom import InputError
from seqloom.data.corpus import load_corpus
from seqloom.data.limits import DEEPEST_JSON, FREE_EXPANSION, LONGEST_LABEL, LONGEST_RECORD
from seqloom.data.reading import Reading
from seqloom.data.sources import read_file
from tests import samples


@pytest.mark.parametrize(
    ("name", "before", "piece", "after"),
    [
        ("a.txt", "", "x" * 1000, ""),
        ("a.jsonl", '{"text": "', "x" * 1000, '"}'),
        ("a.json", '[{"text": "', "x" * 1000, '"}]'),
        ("a.csv", 'text\n"', "x" * 999 + "\n", ""),
        ("a.conll", "", "x" * 999 + "\n", ""),
        ("folder/a.txt", "", "x" * 999 + "\n", ""),
    ],
    ids=lambda value: value[:12],
)
def test_a_record_has_a_limit(write, tmp_path, name, before, piece, after):
    write(name, before + piece * (LONGEST_RECORD // 1000 - 1) + ('"' if name == "a.csv" else after))
    assert len(list(read_file(tmp_path / name.split("/")[0], Reading()))) == 1
    write(name, before + piece * (LONGEST_RECORD // 1000 + 1) + after)
    with pytest.raises(InputError, match="over the limit of 30,000,000 characters"):
        list(read_file(tmp_path / name.split("/")[0], Reading()))


def test_a_json_list_on_one_line_may_be_longer_than_a_record(write):
    path = write("a.json", json.dumps([{"text": "x" * (LONGEST_RECORD // 3)}] * 4))
    assert [len(each.text) for each in read_file(path, Reading())] == [LONGEST_RECORD // 3] * 4


@pytest.mark.parametrize("shape", ["{}", "[{}]"])
def test_json_nesting_has_a_limit(read, shape):
    def nested(depth):
        return shape.format(f'{{"text": "a", "label": "b", "id": {"[" * (depth - 1)}{"]" * (depth - 1)}}}')

    assert len(read("a.json", nested(DEEPEST_JSON), "classify").examples) == 1
    for depth in (DEEPEST_JSON + 1, 100_000):
        with pytest.raises(InputError, match="nested deeper than the limit of 100"):
            read("a.json", nested(depth), "classify")


def test_expansion_is_refused_before_any_text_is_given(write, tmp_path):
    lines = b"a\n" * (FREE_EXPANSION // 20 + 1000)
    with ZipFile(tmp_path / "a.xlsx", "w", ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", lines * 10)
    for path in (write("a.txt.gz", gzip.compress(lines) * 10), tmp_path / "a.xlsx"):
        with pytest.raises(InputError, match="over 100 MB and over 200 times its size"):
            next(read_file(path, Reading()))


def test_a_label_has_a_limit():
    assert load_corpus([{"text": "a", "label": "x" * LONGEST_LABEL}], Reading(), "classify").examples
    with pytest.raises(InputError, match=r"row 1: the label 'x+\.\.\.' is over the limit"):
        load_corpus([{"text": "a", "label": "x" * (LONGEST_LABEL + 1)}], Reading(), "classify")


@pytest.mark.filterwarnings("ignore::seqloom.TrainingWarning")
def test_a_text_to_train_a_classifier_on_has_a_limit():
    rows = [{"text": "a " * 200_001, "label": "food"}, *samples.class_rows(20)]
    with pytest.raises(InputError, match=r"row 1: has 200,001 tokens.*truncate"):
        seqloom.train("classify", rows, **samples.QUICK)
    model = seqloom.train("classify", rows, dev=rows, truncate=100, **samples.QUICK | {"epochs": 1})
    assert "dropped 199,901 tokens" in model.info()["training"]["warnings"][0]
