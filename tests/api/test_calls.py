"""Every command is a Python call, which speaks of arguments and prints readably."""

import inspect
import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import typer

import seqloom
from seqloom import cli
from seqloom.errors import worded
from tests import samples

CALLS = {
    "predict": [seqloom.predict_file],
    "embed": [seqloom.embed_file],
    "evaluate": [seqloom.load, seqloom.Model.evaluate],
    "generate": [seqloom.load, seqloom.Model.generate, seqloom.TextStream.generate],
    "info": [seqloom.load],
    "redact": [seqloom.Redactor, seqloom.Redactor.redact_file],
    "audit": [seqloom.Redactor, seqloom.Redactor.audit],
    "policy": [seqloom.Redactor.draft_policy],
    "review": [seqloom.Redactor, seqloom.Redactor.review],
    "serve": [seqloom.serve, seqloom.Redactor],
    "vectors": [seqloom.learn_vectors],
}
READING = {"format", "encoding", "sheet", "text_column", "label_column", "label_separator", "label_names", "relabel"}
SETTINGS = {"set", "encoder", "vectors", "freeze", "epochs", "seed", "preset", "int8", "backbone"}
RENAMED = {"no_builtin": "builtin", "teacher_label": "teacher_labels", "greedy": "temperature"}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_flag_is_an_argument():
    for name, command in typer.main.get_command(cli._make_app("")).commands.items():
        calls = CALLS.get(name) or [getattr(seqloom, name)]
        arguments = {argument for call in calls for argument in inspect.signature(call).parameters}
        arguments |= (READING if arguments & {"reading", "options"} else set()) | (
            SETTINGS if "options" in arguments else set()
        )
        flags = {each.opts[0][2:].replace("-", "_") for each in command.params if each.opts[0].startswith("--")}
        assert {RENAMED.get(flag, flag) for flag in flags} - {"json", "toml"} <= arguments, name


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        ("Add --overwrite, or choose another --out.", "Add `overwrite=True`, or choose another `out`."),
        ("--text-column: try --set width=8.", "`text_column`: try `width=8`."),
        ("Add --policy research.", "Add `policy='research'`."),
        ("a--out.csv: 'my --text' and `seqloom train --out`", "a--out.csv: 'my --text' and `seqloom train --out`"),
    ],
)
def test_a_program_is_told_of_arguments(message, in_python):
    assert worded(message) == in_python


def test_the_same_fault_names_a_flag_to_a_command(command):
    Path("a.jsonl").write_text("")
    assert "Add --overwrite" in command("convert", "b.csv", "--out=a.jsonl")[2]
    with pytest.raises(seqloom.InputError, match="Add `overwrite=True`"):
        seqloom.convert("b.csv", "a.jsonl")


def test_a_program_redacts_a_file_as_the_command_does(command):
    Path("a.csv").write_text("who,note\nAda Lim,Ada rang 0912345678 from Oslo\n")
    Path("deny.txt").write_text("Oslo\n")
    command("redact", "a.csv", "--out=b.csv", "--known=who=PERSON", "--deny=GPE=deny.txt", "--no-builtin")
    redactor = seqloom.Redactor(builtin=False, deny={"GPE": Path("deny.txt")})
    with pytest.warns(UserWarning, match="Not scanned: column 'who'"):
        summary = redactor.redact_file("a.csv", out="c.csv", text_column="note", known={"who": "PERSON"})
    assert (
        Path("c.csv").read_text()
        == Path("b.csv").read_text()
        == "who,note\nAda Lim,[PERSON_1] rang [PHONE_1] from [GPE_1]\n"
    )
    assert (summary.counts["texts"], summary.counts["PHONE"], repr(summary)[:20]) == (1, 1, "Saved c.csv: 1 text.")
    with pytest.raises(seqloom.InputError, match="the input deny"):
        redactor.redact_file("a.csv", out="deny.txt", overwrite=True)


def test_results_read_as_the_commands_print_them(command, tagger, models):
    rows = [*samples.entity_rows(20), {"text": "Ada", "spans": [[0, 3, "<script>"]]}]
    samples.write_rows(Path("a.jsonl"), rows)
    for result, words in (
        (tagger.evaluate("a.jsonl"), ["evaluate", models / "tagger"]),
        (seqloom.check("tag", "a.jsonl"), ["check", "tag"]),
        (seqloom.Redactor(builtin=False).audit("a.jsonl"), ["audit", "--no-builtin"]),
    ):
        printed = command(*words, "a.jsonl")[1].splitlines()
        assert repr(result).splitlines()[:5] == printed[:5]
        assert "<table>" in (page := result._repr_html_()) and "&lt;script&gt;" in page and "<script>" not in page


def test_embed_file_writes_what_embed_gives(tagger):
    Path("a.txt").write_text("we saw Ada\nin Oslo\n")
    assert seqloom.embed_file(tagger, "a.txt", out="a.npy", pooled=True).counts == {"texts": 2}
    expected = [each.vector for each in tagger.embed(["we saw Ada", "in Oslo"], pooled=True)]
    np.testing.assert_allclose(np.load("a.npy"), expected)


def test_quantize_keeps_the_weights_and_measures_the_cost(command, tagger, models):
    samples.write_rows(Path("dev.jsonl"), rows := samples.entity_rows(30, seed=5))
    status, printed, _ = command("quantize", models / "tagger", "--out=small", "--dev=dev.jsonl")
    small, training = seqloom.load("small"), json.loads(Path("small/manifest.json").read_text())["training"]
    assert (status, "int8 changes the dev score by" in printed) == (0, True)
    assert (training["dev_before_int8"], training["dev"]["f1"]) == (tagger.evaluate(rows).f1, small.evaluate(rows).f1)
    assert "DynamicQuantizeLSTM" in {node.op_type for node in onnx.load("small/encoder.onnx").graph.node}
    assert Path("small/weights.safetensors").read_bytes() == (models / "tagger/weights.safetensors").read_bytes()
    with pytest.raises(seqloom.InputError, match="in int8 already"):
        seqloom.quantize(small, out="smaller")
    seqloom.quantize(tagger, out="unmeasured")
    assert "before int8" in " ".join(command("info", "unmeasured")[1].split())
