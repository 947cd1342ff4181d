"""Several files, bad rows, the manifest and progress."""

import json
import os
import stat
from pathlib import Path

import pandas
import pyarrow
import pytest
from pyarrow import parquet

from tests import samples

SHARDS = ["in/a.parquet", "in/b.jsonl", "in/year=2/c.csv"]


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


@pytest.mark.parametrize("job", ["predict", "redact"])
def test_each_shard_gets_what_it_would_alone(command, commands, job):
    for number, name in enumerate(SHARDS):
        samples.write_notes(name, 30, first=100 * number)
    Path("in/_SUCCESS").touch()
    Path("in/b.jsonl.manifest.json").touch()
    Path("in/empty.jsonl").touch()
    assert command(*commands[job], "in", "--out=folder")[0] == command(*commands[job], *SHARDS, "--out=listed")[0] == 0
    for name in SHARDS:
        assert command(*commands[job], name, "--out", alone := Path(name).name)[0] == 0
        for folder in ("folder", "listed"):
            assert Path(folder, name.removeprefix("in/")).read_bytes() == Path(alone).read_bytes()
    assert Path("folder/empty.jsonl").read_bytes() == b""
    manifest = json.loads(Path("folder.manifest.json").read_text())
    assert [(Path(each["path"]).name, each["rows"]) for each in manifest["inputs"]] == [
        ("a.parquet", 30),
        ("b.jsonl", 30),
        ("empty.jsonl", 0),
        ("c.csv", 30),
    ]


def test_many_files_keep_their_order_across_processes(run, commands):
    names = [f"{number}.csv" for number in range(14, 0, -1)]
    ids = [row["id"] for name in names for row in samples.write_notes(name, 5, first=10 * int(name[:-4]))]
    assert [
        json.loads(line)["id"] for line in run(*commands["predict"], "--threads=2", *names).stdout.splitlines()
    ] == ids


def test_tables_join_only_if_their_columns_agree(command, commands):
    samples.write_notes("a.csv", 2)
    samples.write_notes("b.csv", 3)
    Path("c.csv").write_text("text,id\nAda,7\n")
    assert command(*commands["predict"], "a.csv", "b.csv", "--out=out.csv")[0] == 0
    assert [line.split(",")[0] for line in Path("out.csv").read_text("utf-8").splitlines()] == ["id", *"01012"]
    status, _, message = command(*commands["predict"], "a.csv", "c.csv", "--out=other.csv")
    assert (status, "c.csv:2: its columns are not those of the first" in message) == (2, True)


@pytest.mark.parametrize(
    ("job", "words", "expected"),
    [
        ("predict", ["a.csv", "missing.csv", "--out=out"], "missing.csv: cannot read"),
        ("predict", ["a.csv", "./a.csv", "--out=out"], "would both be written as a.csv"),
        ("predict", ["a.csv", "b.csv", "--out=."], "is or lies inside this"),
        ("redact", ["a.csv", "b.csv"], "Name a folder"),
        ("redact", ["a.csv", "b.csv", "--out=out.csv"], "a folder's name"),
        ("redact", ["a.csv", "b.csv", "--out=out", "--rejects=out/bad.jsonl"], "lies inside the output"),
        ("redact", ["a.csv", "--rejects=bad.csv"], "End the name in .jsonl"),
        ("redact", ["a.csv", "--format=text", "--rejects=bad.jsonl"], "--rejects needs a folder, CSV"),
        ("redact", ["a.csv", "--format=jsonl", "--out=o.jsonl", "--rejects=bad.jsonl"], "every row is bad"),
        ("redact", ["a.csv", "--ray=somewhere"], "the head's HOST:PORT"),
    ],
)
def test_what_cannot_be_done_writes_nothing(command, commands, job, words, expected):
    samples.write_notes("a.csv", 2)
    samples.write_notes("b.csv", 2)
    status, printed, message = command(*commands[job], *words)
    assert (status, printed) == (2, "")
    assert expected in message
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "b.csv"]


@pytest.mark.parametrize("job", ["predict", "redact"])
@pytest.mark.parametrize(
    ("name", "bad"),
    [
        ("a.jsonl", b'{"text": "Ada 0911\n'),
        ("a.jsonl", b'{"other": "Ada 0911"}\n'),
        ("a.jsonl", b'{"text": "Ada 0911 \xff"}\n'),
        ("a.csv", b"7,Ada 0911,more\n"),
        ("a.csv", b'7,"Ada 0911\n\xe5"\n'),
    ],
)
def test_a_bad_row_stops_the_job_or_is_set_aside(command, commands, job, name, bad):
    samples.write_notes(name, 6)
    assert command(*commands[job], name, "--out", f"whole-{name}")[0] == 0
    lines = Path(name).read_bytes().splitlines(keepends=True)
    Path(name).write_bytes(b"".join([*lines[:3], bad, *lines[3:]]))
    status, _, message = command(*commands[job], name, "--out", out := f"out-{name}")
    assert (status, message.startswith((f"Error: {name}:4", f"Error: {name}:5")), Path(out).exists()) == (
        2,
        True,
        False,
    )

    status, _, message = command(*commands[job], name, "--out", out, "--rejects=bad.jsonl")
    assert (status, "Left out 1 bad row" in message, "0911" in message) == (0, True, False)
    assert Path(out).read_bytes() == Path(f"whole-{name}").read_bytes()
    [reject] = lines_of("bad.jsonl")
    assert reject["error"].startswith(f"{name}:4: ")
    row = reject["row"]
    assert row.encode(errors="surrogateescape") == bad if isinstance(row, str) else row == json.loads(bad)
    assert stat.S_IMODE(Path("bad.jsonl").stat().st_mode) == 0o600


def test_a_rejected_row_of_parquet_leaves_with_all_its_columns(command, commands):
    table = {"patient": ["1", None, "3"], "text": ["a", "call 0912345678", "c"], "n": [1, 2, 3]}
    parquet.write_table(pyarrow.table(table), "a.parquet")
    words = ["a.parquet", "--out=o.parquet", "--policy=research", "--patient-column=patient", "--group-column=patient"]
    assert command(*commands["redact"], *words, "--rejects=bad.jsonl")[0] == 0
    assert parquet.read_table("o.parquet").to_pydict() == {name: values[::2] for name, values in table.items()}
    assert [each["row"] for each in lines_of("bad.jsonl")] == [{name: values[1] for name, values in table.items()}]


def test_the_manifest_has_the_model_the_policy_and_the_counts_but_no_identifier(command, tagger, models):
    Path("a.csv").write_text("id,text\n1,we saw Ada today\n2,\n3,Ada\n")
    Path("deny.txt").write_text("Sunrise\n")
    words = ["a.csv", "--no-builtin", "--model", models / "tagger", "--deny=deny.txt", "--threshold=0.5"]
    assert command("redact", *words, "--out=out.csv")[0] == 0
    written = Path("out.csv.manifest.json").read_text()
    manifest = json.loads(written)
    assert [model["fingerprint"] for model in manifest["models"]] == [tagger.info()["fingerprint"]]
    assert [manifest["policy"][key] for key in ("name", "threshold", "deny")] == ["safe-harbor", 0.5, 1]
    assert manifest["counts"] == {"rows": 3, "texts": 3, "rejected": 0}
    assert manifest["identifiers"] == {"PERSON": 2}
    assert not any(word in written for word in ("Ada", "Sunrise"))


def test_progress_goes_to_a_log_as_lines(command, commands, monkeypatch):
    monkeypatch.setattr("seqloom.jobs.progress.LOG_SECONDS", 0)
    samples.write_notes("a.parquet", 2048)
    lines = command(*commands["predict"], "a.parquet", "--out=out.jsonl")[2].splitlines()
    assert lines[:2] == ["1,024 rows, 50% of the input", "2,048 rows, 100% of the input"]


@pytest.mark.parametrize("job", ["predict", "redact"])
def test_a_folders_bad_files_are_rejected(command, commands, job):
    Path("in").mkdir()
    for name, content in {"a.txt": b"Call 0912345678.", "b.txt": b"caf\xe9", "c.conll": b"a O"}.items():
        Path("in", name).write_bytes(content)
    out = "out.jsonl" if job == "predict" else "out"
    assert command(*commands[job], "in", "--out", out, "--rejects=bad.jsonl")[0] == 0
    assert [json.loads(line)["row"] for line in Path("bad.jsonl").read_text().splitlines()] == ["b.txt", "c.conll"]
    assert len(Path(out).read_text().splitlines() if job == "predict" else list(Path(out).iterdir())) == 1


@pytest.mark.parametrize("job", ["predict", "redact"])
@pytest.mark.parametrize("name", ["in.parquet", "in.csv"])
def test_a_large_other_column_makes_smaller_chunks(command, commands, monkeypatch, job, name):
    rows = pandas.DataFrame({"text": ["we saw Ada"] * 40, "scan": [os.urandom(5000).hex() for _ in range(40)]})
    rows.to_parquet(name) if name.endswith("parquet") else rows.to_csv(name, index=False)
    sizes = []
    monkeypatch.setattr(f"seqloom.jobs.{'answers' if job == 'redact' else 'predicting'}.HELD_BYTES", 100_000)
    monkeypatch.setattr("seqloom.jobs.job.Meter.show", lambda _, done, share: sizes.append(done))
    assert command(*commands[job], name, "--out", out := name.replace("in", "out"))[0] == 0
    assert (sizes[0] <= 11, sizes[-1]) == (True, 40)
    assert (pandas.read_parquet if name.endswith("parquet") else pandas.read_csv)(out)[["text", "scan"]].equals(rows)
