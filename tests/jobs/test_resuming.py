import json
import os
import sqlite3
import zlib
from pathlib import Path

import pytest

from seqloom.jobs.job import Job
from tests import samples
from tests.records.test_hl7 import message

ROWS = 3500
# The process dies as under `kill -9`, with no clean-up, once this many chunks have been answered.
DIE = """
import os
from seqloom.jobs import journal
put, left = journal.Journal.put, [{}]
def dying(self, key, value):
    put(self, key, value)
    left[0] -= 1
    if not left[0]:
        os._exit(9)
journal.Journal.put, journal._COMMIT_SECONDS = dying, -1
"""


@pytest.fixture
def chunks(monkeypatch):
    """Counts the chunks that are computed. It stops a job as Ctrl-C does, before chunk number `stop`."""

    class Chunks:
        computed, stop = 0, None

    def mapped(job, work, given):
        for chunk in given:
            if Chunks.computed == Chunks.stop:
                Chunks.stop = None
                raise KeyboardInterrupt
            Chunks.computed += 1
            yield work(chunk)

    monkeypatch.setattr(Job, "_map", mapped)
    return Chunks


@pytest.mark.parametrize(
    ("job", "given", "out"),
    [
        ("predict", "a.jsonl", "out.jsonl.gz"),
        ("predict", "a.csv", "out.parquet"),
        ("redact", "a.csv", "out.csv"),
        ("redact", "a.parquet", "out.parquet"),
    ],
)
def test_a_stopped_job_computes_nothing_twice_and_gives_the_same_bytes(command, commands, chunks, job, given, out):
    samples.write_notes(given, ROWS)
    assert command(*commands[job], given, "--out", f"whole/{out}")[0] == 0
    unbroken, chunks.computed = chunks.computed, 0
    for chunks.stop in (2, 3):
        assert command(*commands[job], given, "--out", out, "--resume")[0] == 130
        assert not Path(out).exists()
    assert command(*commands[job], given, "--out", out, "--resume")[0] == 0
    assert chunks.computed == unbroken == 4
    assert Path(out).read_bytes() == Path("whole", out).read_bytes()
    assert {path.name for path in Path().iterdir()} == {given, "whole", out, f"{out}.manifest.json"}
    ours, theirs = (json.loads(Path(folder, f"{out}.manifest.json").read_text()) for folder in (".", "whole"))
    assert ours["counts"] == theirs["counts"] == {"rows": ROWS, "texts": ROWS, "rejected": 0}


def test_records_get_the_same_ids_in_a_job_that_was_stopped(command, commands, chunks, monkeypatch):
    monkeypatch.setattr("seqloom.jobs.answers._BATCH_RECORDS", 2)
    Path("a.hl7").write_text("".join(message().replace("88412907", f"7000{number % 5}") for number in range(8)))
    assert command(*commands["redact"], "a.hl7", "--out=whole.hl7")[0] == 0
    chunks.computed, chunks.stop = 0, 2
    assert [command(*commands["redact"], "a.hl7", "--out=b.hl7", "--resume")[0] for _ in range(2)] == [130, 0]
    assert (chunks.computed, Path("b.hl7").read_bytes()) == (4, Path("whole.hl7").read_bytes())


@pytest.mark.slow
def test_three_kills_lose_no_row_no_reject_and_no_original(run, command, commands):
    samples.write_notes("in/a.jsonl", 1500)
    samples.write_notes("in/b.csv", 2500, first=1500)
    good = samples.folder_bytes(Path("in"))
    Path("in/a.jsonl").write_bytes(b"{oops\n" + good["a.jsonl"])
    words = [*commands["redact"], "in", "--policy=research"]
    assert command(*words, "--out=whole", "--rejects=whole.jsonl")[0] == 0
    words += ["--out=out", "--rejects=bad.jsonl", "--vault=vault", "--resume"]
    assert [run(*words, before=DIE.format(count)).returncode for count in (1, 2, 1)] == [9, 9, 9]

    with sqlite3.connect("out.partial/kept/journal.sqlite") as journal:
        kept = [zlib.decompress(value).decode() for [value] in journal.execute("SELECT value FROM answers")]
    assert len(kept) == 4
    kept.append(Path("out.partial/kept/identity.json").read_text())
    assert not any("0900000017" in value or "long enough" in value for value in kept)

    assert command(*words)[0] == 0
    assert samples.folder_bytes(Path("out")) == samples.folder_bytes(Path("whole"))
    assert Path("bad.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()
    assert command("restore", "out", "--vault=vault", "--out=back")[0] == 0
    assert samples.folder_bytes(Path("back")) == good


@pytest.mark.parametrize(
    ("change", "named"),
    [("input", "a.csv"), ("key", "the key"), ("--threshold=0.1", "the policy"), ("--known=id=RECORD", "a setting")],
)
def test_it_refuses_to_resume_another_job_and_can_start_again(command, commands, chunks, monkeypatch, change, named):
    samples.write_notes("a.csv", 2100)
    words, chunks.stop = [*commands["redact"], "a.csv", "--policy=research", "--out=out.csv"], 2
    assert command(*words)[0] == 130
    if change == "input":
        Path("a.csv").write_bytes(Path("a.csv").read_bytes().replace(b"Ada", b"Eve"))
    elif change == "key":
        monkeypatch.setenv("SEQLOOM_KEY", "another key that is long enough")
    else:
        words.append(change)
    status, _, message = command(*words, "--resume")
    assert (status, chunks.computed) == (2, 2)
    assert f"cannot resume: {named} has changed" in message
    assert (command(*words)[0], chunks.computed) == (0, 5)


def test_a_job_that_met_a_bad_row_goes_on_with_rejects(command, commands, chunks):
    samples.write_notes("a.jsonl", ROWS)
    assert command(*commands["predict"], "a.jsonl", "--out=whole.jsonl")[0] == 0
    lines = Path("a.jsonl").read_bytes().splitlines(keepends=True)
    Path("a.jsonl").write_bytes(b"".join([*lines[:2500], b"oops\n", *lines[2500:]]))
    words, chunks.computed = [*commands["predict"], "a.jsonl", "--out=out.jsonl"], 0
    status, _, message = command(*words)
    assert (status, "a.jsonl:2501: not valid JSON" in message) == (2, True)
    assert command(*words, "--resume", "--rejects=bad.jsonl")[0] == 0
    assert chunks.computed == 5  # only the chunk that was cut short is computed again
    assert Path("out.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()


def test_only_files_can_be_resumed(command, commands):
    status, _, message = command(*commands["predict"], "--text=a", "--out=out.jsonl", "--resume")
    assert (status, "reads files and writes --out" in message) == (2, True)


def test_a_folder_goes_on_once_its_bad_file_is_mended(command, commands, chunks, monkeypatch):
    monkeypatch.setattr("seqloom.jobs.answers._BATCH_RECORDS", 2)
    Path("in").mkdir()
    for number in range(9):
        Path(f"in/{number}.txt").write_text(f"Call 091234567{number}.")
    Path("in/7.txt").write_bytes(b"caf\xe9")
    words = [*commands["redact"], "in", "--out=out"]
    status, _, message = command(*words)
    assert (status, "7.txt:1: this is not utf-8" in message, chunks.computed) == (2, True, 3)

    Path("in/7.txt").write_text("Call 0987654321.")
    Path("in/0.txt").write_text("Changed.")
    assert "cannot resume: in has changed" in command(*words, "--resume")[2]
    Path("in/0.txt").write_text("Call 0912345670.")
    assert (command(*words, "--resume")[0], chunks.computed) == (0, 5)
    assert [path.read_text() for path in Path("out").iterdir()] == ["Call [PHONE_1]."] * 9


@pytest.mark.parametrize("job", ["predict", "redact"])
def test_an_input_that_is_cut_short_gives_no_output(command, commands, monkeypatch, job):
    def mapped(_, work, given):
        for chunk in given:
            os.truncate("in.csv", Path("in.csv").read_bytes()[:100_000].rindex(b"\n") + 1)
            yield work(chunk)

    samples.write_notes("in.csv", ROWS)
    monkeypatch.setattr(Job, "_map", mapped)
    status, _, message = command(*commands[job], "in.csv", "--out=out.csv")
    assert (status, "changed while it was being read" in message, Path("out.csv").exists()) == (2, True, False)
