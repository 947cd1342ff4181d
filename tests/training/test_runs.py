"""Repeating, stopping and resuming a run."""

import errno
import os
import signal

import pytest
import torch

import seqloom
from seqloom import InputError
from seqloom.evaluation.metrics import Evaluation
from seqloom.training import export, loop
from seqloom.training.tasks import labelled
from seqloom.training.tasks.classification import Classification
from tests import samples
from tests.samples import QUICK, TINY, folder_bytes


def interrupt_at(monkeypatch, step):
    """Press Ctrl-C in the middle of a step, with a checkpoint after every earlier one."""
    original = loop.Loop._step

    def stopping(self, *arguments, **options):
        original(self, *arguments, **options)
        if self.progress.steps == step:
            raise KeyboardInterrupt
        monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1 if self.progress.steps == step - 3 else 60)

    monkeypatch.setattr(loop.Loop, "_step", stopping)


def test_a_run_stopped_within_an_epoch_resumes_to_the_same_bytes(classifier, models, tmp_path, monkeypatch):
    rows, out = samples.class_rows(200), tmp_path / "out"
    interrupt_at(monkeypatch, 70)
    with pytest.raises(KeyboardInterrupt):
        seqloom.train("classify", rows, out=out, **TINY)
    monkeypatch.undo()
    assert not out.exists()

    with pytest.raises(InputError, match="unfinished run"):
        seqloom.train("classify", rows, out=out, **TINY)
    with pytest.raises(InputError, match="the input has changed"):
        seqloom.train("classify", rows[1:], out=out, resume=True, **TINY)
    with pytest.raises(InputError, match=r"the setting seed has changed \(it was 0\)"):
        seqloom.train("classify", rows, out=out, resume=True, seed=1, **TINY)

    steps, original = [], loop.Loop._step
    monkeypatch.setattr(
        loop.Loop, "_step", lambda self, *a, **k: steps.append(self.progress.steps) or original(self, *a, **k)
    )
    seqloom.train("classify", rows, out=out, resume=True, **TINY)
    assert steps[0] == 67
    assert folder_bytes(out) == folder_bytes(models / "classifier")
    assert list(tmp_path.iterdir()) == [out]


def test_a_language_model_stopped_within_a_run_of_text_resumes_with_its_state(character_model, models, tmp_path):
    rows, out = samples.sentence_rows(400), tmp_path / "out"
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 70)
        seqloom.train("lm", rows, out=out, **TINY)
    with pytest.raises(InputError, match="the input has changed"):
        seqloom.train("lm", rows[::-1], out=out, resume=True, **TINY)
    seqloom.train("lm", rows, out=out, resume=True, **TINY)
    assert folder_bytes(out) == folder_bytes(models / "characters")
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.slow
def test_a_killed_command_resumes_to_the_same_bytes(run, tagger, models, vectors_folder, tmp_path):
    data = samples.write_rows(tmp_path / "rows.jsonl", samples.entity_rows(300))
    settings = [
        f"--set={name}={TINY[name]}" for name in ("width", "window", "batch_tokens", "learning_rate", "adversarial")
    ]
    train = ["train", "tag", data, "--out", tmp_path / "out", "--vectors", vectors_folder, *settings]
    train += ["--encoder", "bilstm", "--epochs", TINY["epochs"], "--threads", 1]
    kill = (
        "import os; from seqloom.training.loop import Loop; step = Loop._step\n"
        "Loop._step = lambda s, *a, **k: os.kill(os.getpid(), 9) if s.progress.history else step(s, *a, **k)"
    )
    assert run(*train, before=kill).returncode == -signal.SIGKILL
    assert "has not finished" in run("info", tmp_path / "out").stderr

    resumed = run(*train, "--resume")
    assert "Resuming after epoch 1" in resumed.stderr
    assert folder_bytes(tmp_path / "out") == folder_bytes(models / "tagger")
    assert all(word in resumed.stdout for word in ("LOC", "PER", "precision", "Dev: F1"))


def test_a_damaged_checkpoint_is_refused(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise KeyboardInterrupt

    options = TINY | {"out": tmp_path / "out", "resume": True, "epochs": 1}
    monkeypatch.setattr("seqloom.training.run.write_model", fail)
    with pytest.raises(KeyboardInterrupt):
        seqloom.train("classify", samples.class_rows(20), **options)
    for name in ("checkpoint.safetensors", "identity.json"):
        (tmp_path / "out.partial" / "kept" / name).write_text("damaged")
        with pytest.raises(InputError, match="checkpoint is damaged"):
            seqloom.train("classify", samples.class_rows(20), **options)


def test_another_seed_gives_another_model_and_the_callers_state_is_left_alone(classifier):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    other = seqloom.train("classify", samples.class_rows(200), seed=1, **TINY)
    assert other.predict("soup").scores != classifier.predict("soup").scores
    assert (torch.get_rng_state() == state).all()
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize(("width", "threads"), [(24, 1), (1500, 2)])
def test_only_a_large_network_shares_its_steps_among_threads(monkeypatch, width, threads):
    used = []

    def first_step(*arguments, **options):
        used.append(torch.get_num_threads())
        raise KeyboardInterrupt

    monkeypatch.setattr(loop.Loop, "_step", first_step)
    with pytest.raises(KeyboardInterrupt):
        seqloom.train("classify", samples.class_rows(20), **TINY | {"encoder": "ffn", "width": width, "threads": 2})
    assert used == [threads]


def test_training_stops_early_and_keeps_the_best_epoch(monkeypatch):
    def train(curve, **settings):
        scores = (Evaluation(accuracy=score, examples=1, labels={}) for score in curve)
        monkeypatch.setattr(Classification, "evaluate", lambda *_: next(scores))
        return seqloom.train("classify", samples.class_rows(80), **QUICK | settings)

    stopped = train([0.5, 0.7, 0.6, 0.6, 0.9], epochs=30, patience=2)
    training = stopped.info()["training"]
    assert (len(training["history"]), training["best_epoch"]) == (4, 2)
    assert stopped.predict("soup and tennis") == train([0.5, 0.7], epochs=2).predict("soup and tennis")

    # A gain of under a hundredth of the errors is kept but not waited on, unless several add up to more.
    for curve, epochs in (([0.5, 0.502, 0.504, 0.9], 3), ([0.5, 0.503, 0.506, 0.507, 0.508, 0.9], 5)):
        training = train(curve, epochs=30, patience=2).info()["training"]
        assert len(training["history"]) == training["best_epoch"] == epochs


@pytest.mark.parametrize(("tokens", "given", "patience"), [(1, {}, 3), (1, {"patience": 7}, 7), (10**6, {}, 5)])
def test_a_large_dev_set_needs_less_patience(tokens, given, patience, monkeypatch):
    monkeypatch.setattr(labelled, "_STEADY_DEV", tokens)
    model = seqloom.train("tag", samples.entity_rows(30), **QUICK | {"epochs": 1} | given)
    assert model.info()["settings"]["patience"] == patience


def test_a_loss_that_is_not_finite_ends_the_run_with_advice(tmp_path):
    with pytest.raises(InputError, match=r"no longer finite.*learning_rate=0\.003"):
        seqloom.train("tag", samples.entity_rows(30), out=tmp_path / "out", **TINY | {"learning_rate": 1e30})
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_named_and_leaves_the_old_model(classifier, tmp_path, monkeypatch):
    classifier.save(tmp_path / "out")
    before = folder_bytes(tmp_path / "out")

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"out\.partial.*No space left"):
        seqloom.train("tag", samples.entity_rows(30), out=tmp_path / "out", overwrite=True, **QUICK)
    assert folder_bytes(tmp_path / "out") == before
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


def test_an_export_that_differs_from_torch_is_not_saved(tmp_path, monkeypatch):
    original = export.written_graphs

    def faulty(network, int8):
        network.head.linear.bias.data += 0.1
        graph = original(network, int8=int8)
        network.head.linear.bias.data -= 0.1
        return graph

    monkeypatch.setattr(export, "written_graphs", faulty)
    with pytest.raises(RuntimeError, match="differ from PyTorch"):
        seqloom.train("tag", samples.entity_rows(30), out=tmp_path / "out", **QUICK | {"epochs": 1})
    assert not (tmp_path / "out").exists()
