"""What every format that can be read must do. A new format is covered once it has a sample here."""

import json
from pathlib import Path

import pyarrow.parquet
import pytest

import seqloom
from seqloom.data.formats.registry import FORMATS
from seqloom.data.records.tables import Sheet
from seqloom.data.sources import read_file
from seqloom.io.reading import Reading
from tests import samples

TEXTS = ["Ada rang 0912345678", "Zoë rang too"]
ROWS = [
    {"text": text, "label": label, "spans": [{"start": 0, "end": len(text.split()[0]), "label": "PER"}]}
    for text, label in zip(TEXTS, "ab", strict=True)
]
CELLS = [["text", "label"], *([row["text"], row["label"]] for row in ROWS)]
COLUMNS = "Ada B-PER\nrang O\n0912345678 O\n\nZoë B-PER\nrang O\ntoo O\n"
JSON_LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(content, encoding="utf-8")


SAMPLES = {
    "conll": COLUMNS,
    "uner": COLUMNS,
    "jsonl": JSON_LINES,
    "label-studio": JSON_LINES,
    "csv": "".join(",".join(row) + "\n" for row in CELLS),
    "tsv": "".join("\t".join(row) + "\n" for row in CELLS),
    "excel": lambda path: samples.write_workbook(path, first=CELLS),
    "parquet": lambda path: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), path),
    "brat": lambda path: folder(path, {"a.txt": TEXTS[0], "a.ann": "T1\tPER 0 3\tAda", "b.txt": TEXTS[1], "b.ann": ""}),
    "folders": lambda path: folder(path, {"a/1.txt": TEXTS[0], "b/2.txt": TEXTS[1]}),
    "fasttext": f"__label__a {TEXTS[0]}\n__label__b {TEXTS[1]}\n",
    "lines": "\n".join(TEXTS),
    "text": "\n".join(TEXTS),
}
pytestmark = pytest.mark.filterwarnings("ignore:Not scanned")


def each(can):
    return pytest.mark.parametrize("format", [*filter(can, FORMATS)], ids=lambda format: format.name)


def sample(format, path):
    made = SAMPLES[format.name]
    Path(path).parent.mkdir(exist_ok=True)
    made(Path(path)) if callable(made) else Path(path).write_text(made, encoding="utf-8")
    return Path(path)


def texts(path, **reading):
    return [each.text for each in read_file(Path(path), Reading(**reading))]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@each(lambda format: format.read)
def test_it_is_read_under_each_of_its_names_and_suffixes(format):
    for name in (format.name, format.name.upper(), *format.other_names):
        assert texts(sample(format, "data"), format=name) == TEXTS
    for suffix in format.suffixes:
        assert texts(sample(format, f"data{suffix}")) == TEXTS


@each(lambda format: format.write_examples or format.write_table)
def test_what_is_written_is_read_back(format):
    path = Path(f"out{format.suffixes[0]}")
    if format.write_table:
        format.write_table(Sheet(CELLS[0], {}, CELLS[1:]), path)
    else:
        seqloom.convert(ROWS, path, to=format.name)
    assert texts(path) == TEXTS
    assert seqloom.check("classify" if format.write_table else "tag", path).to_dict()["labels"]


@each(lambda format: format.read and format.rewriter)
def test_it_is_redacted_in_place_and_restored(format):
    redactor = seqloom.Redactor(builtin=False, key=(key := "a key that is long enough"))
    for name in (format.name, *format.other_names):
        redactor.redact_file(sample(format, "data"), out="clean", format=name, vault=f"{name}.vault", overwrite=True)
        assert texts("clean", format=name) == ["Ada rang [PHONE_1]", TEXTS[1]]
        seqloom.restore("clean", vault=f"{name}.vault", key=key, out="back", overwrite=True)
        assert texts("back", format=name) == TEXTS
        assert not format.is_stream or Path("back").read_bytes() == Path("data").read_bytes()


@each(lambda format: format.read and format.suffixes)
def test_in_a_folder_it_is_never_taken_for_one_text(format):
    redactor = seqloom.Redactor(builtin=False)
    for number, suffix in enumerate(format.suffixes * (format.name != "brat")):
        path = sample(format, f"in{number}/data{suffix}")
        if format.has_rows:
            redactor.redact_file(path.parent, out=f"out{number}")
            assert texts(f"out{number}/data{suffix}") == ["Ada rang [PHONE_1]", TEXTS[1]]
        Path(path.parent, "note.txt").write_text("A note.")
        if format.rewriter:
            redactor.redact_file(path.parent, out=f"mixed{number}")
            assert texts(f"mixed{number}/data{suffix}") == ["Ada rang [PHONE_1]", TEXTS[1]]
        else:
            with pytest.raises(seqloom.InputError, match="this is no plain text"):
                redactor.redact_file(path.parent, out="mixed")


@pytest.mark.parametrize(("name", "out"), [("csv", "z.tsv"), ("tsv", "z.csv"), ("jsonl", "z.csv"), ("excel", "z.txt")])
def test_a_copy_is_not_written_under_another_formats_name(name, out):
    [format] = (format for format in FORMATS if format.name == name)
    with pytest.raises(seqloom.InputError, match="the output keeps the input's"):
        seqloom.Redactor(builtin=False).redact_file(sample(format, f"a{format.suffixes[0]}"), out=out)
    assert not Path(out).exists()
