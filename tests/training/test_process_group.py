"""Several processes under torchrun."""

import json
import os
import subprocess
import sys

import pytest

import seqloom
from seqloom.training.process_group import ProcessGroup
from tests import samples
from tests.backbones.conftest import TUNED, write_backbone

# One launch does everything, since starting PyTorch is most of the time.
PROGRAM = """
import json, os, sys
import torch
import seqloom
from seqloom.cli import main
from seqloom.training.loop import Loop
from seqloom.training.process_group import join_process_group

rank, settings, report = int(os.environ["RANK"]), json.loads(sys.argv[1]), {"gradients": []}
network = torch.nn.Sequential(torch.nn.Embedding(5, 1, padding_idx=0, sparse=True), torch.nn.Linear(1, 1))
torch.nn.init.ones_(network[1].weight)
learner = join_process_group().learner(network)
with torch.autograd.profiler.profile() as profile:
    for rows in json.loads(sys.argv[3]):
        learner(lambda: network(torch.tensor(rows[rank])).sum()).backward()
        report["gradients"].append([network[0].weight.grad.to_dense().ravel().tolist(), network[1].bias.grad.item()])
        network.zero_grad()
report["sent"] = [event.name for event in profile.function_events if event.name.startswith("gloo:")]

tagger = seqloom.train("tag", "tag.jsonl", out="tagger", vectors=sys.argv[2], freeze=False, frozen_epochs=1,
                       layers=1, **{key: value for key, value in settings.items() if key != "vectors"})
report["fingerprint"] = tagger.info()["fingerprint"]
seqloom.train("tag", "tag.jsonl", backbone="bert", out="tuned", frozen_epochs=1, **json.loads(sys.argv[4]))

for name, options in {"seed": {"seed": rank}, "teacher": {"teacher": "tagger"}}.items():
    try:
        seqloom.train("tag", "tag.jsonl", **settings, **options)
    except seqloom.InputError as error:
        report[name] = str(error)

report["unbroken"] = seqloom.train("lm", "lm.jsonl", **settings).history
save = Loop._save
Loop._save = lambda loop: (save(loop), sys.exit())
try:
    seqloom.train("lm", "lm.jsonl", out="lm", **settings)
except SystemExit:
    Loop._save = save
    report["resumed"] = seqloom.train("lm", "lm.jsonl", out="lm", resume=True, **settings | {"quiet": False}).history
open(f"{rank}.json", "w").write(json.dumps(report))

sys.argv[1:] = ["train", "classify", "classify.jsonl", "--out=classifier", "--set=encoder=bag", "--vectors=none"]
sys.argv += ["--epochs=2"]
main()
"""
# The rows that each process looks up, step by step. Row 0 has no gradient.
LOOKUPS = [([1, 2, 2], [2, 4]), ([3], [1, 2, 4, 4]), ([0], [3]), ([1], [0, 0]), ([0], [0])]


@pytest.fixture(scope="module")
def launched(tmp_path_factory, vectors_folder):
    folder = tmp_path_factory.mktemp("team")
    one_token = [{"text": "Oslo", "spans": [[0, 4, "LOC"]]}] * 400  # whose batches use no transitions
    samples.write_rows(folder / "tag.jsonl", samples.entity_rows(300) + one_token)
    samples.write_rows(folder / "classify.jsonl", samples.class_rows(200))
    samples.write_rows(folder / "lm.jsonl", samples.sentence_rows(400))
    write_backbone("bert", folder / "bert")
    (folder / "program.py").write_text(PROGRAM)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    done = subprocess.run(
        [*torchrun, "program.py", json.dumps(samples.TINY), vectors_folder, json.dumps(LOOKUPS), json.dumps(TUNED)],
        cwd=folder,
        env=os.environ | samples.GLOO_ON_LOOPBACK,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return folder, done, [json.loads((folder / f"{rank}.json").read_text()) for rank in range(2)]


@pytest.mark.slow
def test_one_model_is_written_and_every_process_gets_it(launched):
    folder, done, reports = launched
    assert {path.name for path in folder.iterdir() if path.is_dir()} == {"tagger", "lm", "classifier", "bert", "tuned"}
    assert {report["fingerprint"] for report in reports} == {seqloom.load(folder / "tagger").info()["fingerprint"]}
    assert done.stdout.count("Saved classifier") == 1
    assert "in 2 processes" in done.stderr
    assert "FutureWarning" not in done.stderr


@pytest.mark.slow
def test_every_process_gets_the_mean_gradient(launched):
    both = [first + second for first, second in LOOKUPS]
    means = [[[0, *(rows.count(row) / 2 for row in range(1, 5))], len(rows) / 2] for rows in both]
    assert [report["gradients"] for report in launched[2]] == [means, means]


@pytest.mark.slow
def test_gloo_is_given_nothing_sparse(launched):
    for report in launched[2]:
        assert set(report["sent"]) == {"gloo:all_reduce", "gloo:all_gather", "gloo:broadcast"}


@pytest.mark.slow
def test_the_scores_are_those_of_one_process(launched, tagger, classifier, character_model):
    folder, _, _ = launched
    entities, classes, sentences = (
        make(100, seed=9) for make in (samples.entity_rows, samples.class_rows, samples.sentence_rows)
    )
    for name, alone, rows, score in (
        ("tagger", tagger, entities, "f1"),
        ("tuned", tagger, entities, "f1"),
        ("classifier", classifier, classes, "accuracy"),
        ("lm", character_model, sentences, "loss"),
    ):
        ours, theirs = (getattr(model.evaluate(rows), score) for model in (seqloom.load(folder / name), alone))
        assert ours == pytest.approx(theirs, abs=0.04), name


@pytest.mark.slow
def test_a_resumed_run_is_the_unbroken_one(launched):
    _, done, reports = launched
    assert "Resuming after epoch 1" in done.stderr
    assert all(report["resumed"] == report["unbroken"] for report in reports)


@pytest.mark.slow
def test_every_process_refuses_what_they_cannot_do_alike(launched):
    for report in launched[2]:
        assert "different data, vectors or settings" in report["seed"]
        assert "without torchrun" in report["teacher"]


@pytest.mark.parametrize(("batches", "size"), [(1, 1), (7, 2), (8, 4), (50, 7)])
def test_shares_are_equal_and_cover_every_batch(batches, size):
    shares = [type("Member", (ProcessGroup,), {"rank": rank, "size": size})().share(batches) for rank in range(size)]
    assert len({len(share) for share in shares}) == 1
    assert {index for share in shares for index in share} == set(range(batches))
    assert sum(map(len, shares)) < batches + size
