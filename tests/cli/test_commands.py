import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests import samples

CORE_ONLY = "import sys; sys.modules.update(dict.fromkeys(['torch', 'onnx', 'onnxscript', 'ml_dtypes']))"


@pytest.fixture
def ner(tagger, models):
    return models / "tagger"


def rows_of(output):
    return [json.loads(line) for line in output.split("\n")[:-1]]


def test_predict_runs_without_torch_and_writes_utf8_in_any_locale(run, ner):
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    done = run("predict", ner, stdin="we 去 台北\n\nsaw Ada", before=CORE_ONLY, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    assert '"台北"' in done.stdout
    assert [[span["text"] for span in row["spans"]] for row in rows_of(done.stdout)] == [["台北"], [], ["Ada"]]


def test_training_without_the_extra_gives_the_install_command(run, tmp_path):
    done = run("train", "tag", "a.conll", "--out", tmp_path / "out", before=CORE_ONLY)
    assert done.returncode == 2
    assert 'pip install ".[train]"' in done.stderr
    assert 'pip install ".[train]"' in run(before=f"{CORE_ONLY}; import seqloom.nn").stderr
    assert 'pip install ".[reports]"' in run("compare", "tag", "a.conll", "--out", "out", before=CORE_ONLY).stderr


def test_telemetry_is_off_before_onnx_runtime_is_imported(run, ner):
    watch = (
        "import os, sys\n"
        "sys.addaudithook(lambda event, details: event == 'import' and details[0] == 'onnxruntime'"
        " and print(os.environ['ORT_DISABLE_TELEMETRY'], file=sys.stderr))"
    )
    done = run("predict", ner, "--text", "a", before=watch, env=os.environ | {"ORT_DISABLE_TELEMETRY": "0"})
    assert done.stderr == "1\n"


def test_ids_pass_through_and_rows_before_a_bad_one_are_kept(run, ner, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": 0, "text": "\\ud800"}\n{"id": "b", "text": ""}\n{oops\n')
    done = run("predict", ner, tmp_path / "a.jsonl")
    assert [(row["id"], row["text"]) for row in rows_of(done.stdout)] == [(0, "\ud800"), ("b", "")]
    assert done.returncode == 2
    assert "a.jsonl:3: not valid JSON" in done.stderr


def test_a_closed_pipe_is_quiet(run, ner):
    reader, writer = os.pipe()
    os.close(reader)
    done = run("predict", ner, stdin="saw Ada\n" * 5000, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_message(run, ner):
    with Path("/dev/full").open("w") as full:
        done = run("predict", ner, "--text", "a", stdout=full)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: standard output: cannot write: No space left")
    assert done.stderr.count("\n") == 1


def test_a_batch_size_of_one_answers_before_the_input_ends(ner):
    command = [sys.executable, "-m", "seqloom", "predict", ner, "--batch-size", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"saw Ada\n")
        assert json.loads(process.stdout.readline())["text"] == "saw Ada"


def test_worker_processes_print_what_one_thread_does_up_to_a_bad_row(run, ner, tmp_path):
    lines = [json.dumps({"id": number, "text": f"Ada flew to Oslo {number} times"}) for number in range(12_000)]
    (tmp_path / "many.jsonl").write_text("\n".join([*lines, "{", *lines[:9]]))
    one, two = (run("predict", ner, tmp_path / "many.jsonl", "--threads", threads) for threads in (1, 2))
    assert (two.returncode, two.stdout.count("\n"), two.stderr) == (2, 12_000, one.stderr)
    assert two.stdout == one.stdout


def test_evaluate_and_info(command, ner, tagger, tmp_path):
    file = samples.write_rows(tmp_path / "a.jsonl", samples.entity_rows(20, seed=5))
    expected = tagger.evaluate(file)
    assert json.loads(command("evaluate", ner, file, "--json")[1]) == expected.to_dict()
    assert f"F1 {100 * expected.f1:.2f}, precision" in command("evaluate", ner, file)[1]
    assert json.loads(command("info", ner, "--json")[1]) == tagger.info()
    assert all(word in command("info", ner)[1] for word in ("LOC, PER", "bilstm", "tiny-bert", "width=24"))


def test_labels_are_shown_as_text(command, classifier, models, tmp_path):
    file = samples.write_rows(tmp_path / "a.jsonl", [{"text": "soup", "label": "[/bold]:smile:\x1b[2J"}])
    _, table, warning = command("evaluate", models / "classifier", file)
    assert all("[/bold]:smile:\\x1b[2J" in text and "\x1b" not in text for text in (table, warning))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train tag missing.conll --out out", "missing.conll: cannot read: No such file"),
        ("train tag . --out ../out", "the folders format holds no labels for 'tag'"),
        ("train tag a.txt --out a.txt", "a.txt: the input"),
        ("train tag b.txt --out a.txt/out", "cannot write"),
        ("train tag a.txt --out out --set width", "there is no value"),
        ("train tag a.txt --out out --set out=x", "use --out"),
        ("train tag a.txt --out out --set task=x", "'task' is not a setting"),
        ("train tag a.txt --out out --encoding rot13", "not a text encoding"),
        ("train tag a.txt --out out --format yaml", "not a format"),
        ("train tag a.txt --out out --format xml", "can only be redacted"),
        ("train classify . --out out", "out: lies inside ., which is being read"),
        ("check parse a.txt", "'parse' is not a task"),
        ("check tag a.txt --relabel X", "Write OLD=NEW"),
        ("convert a.txt --out a.txt --to jsonl --overwrite", "a.txt: the input"),
        ("convert a.txt --out b.xml", "does not tell the format"),
        ("convert a.txt --out b.conll --task none", "has no spans or tags"),
        ("predict missing --text a", "missing: not a model: there is no such folder"),
        ("info a.txt", "a.txt: not a model"),
        ("predict missing a.txt --text a", "both a file and --text"),
    ],
)
def test_bad_input_is_status_2_and_one_message(command, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("a B-X\n")
    status, output, messages = command(*arguments.split())
    assert (status, output, messages.count("\n")) == (2, "", 1)
    assert message in messages
    assert samples.folder_bytes(tmp_path) == {"a.txt": b"a B-X\n"}
