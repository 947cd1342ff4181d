"""Training in mixed precision. Without a GPU, the CPU's own bfloat16 stands in for what can be checked."""

import sys

import numpy as np
import pytest
import torch

import seqloom
from seqloom.nn.encoders import ENCODERS
from seqloom.training import networks, run
from seqloom.training.loop import Loop
from tests import samples

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
ROWS = {"tag": samples.entity_rows, "classify": samples.class_rows, "lm": samples.sentence_rows}
CASES = [(task, name) for task in ROWS for name in ENCODERS if task != "lm" or not name.startswith(("bi", "bag"))]


def check_learned(history, task):
    assert history[-1]["loss"] < history[0]["loss"]
    assert history[-1]["dev"] < 1.6 if task == "lm" else history[-1]["dev"] > 0.7


@needs_gpu
@pytest.mark.parametrize(("task", "encoder"), CASES)
@pytest.mark.filterwarnings("error::UserWarning")
def test_what_a_gpu_trains_runs_on_the_cpu(task, encoder, tmp_path):
    model = seqloom.train(task, ROWS[task](300), encoder=encoder, device="cuda", out=tmp_path / "m", **samples.TINY)
    check_learned(model.history, task)
    training = model.info()["training"]
    kept = model.history[training["best_epoch"] - 1]["dev"]
    assert training["dev"][training["metric"]] == pytest.approx(kept, abs=0.05)


@needs_gpu
@pytest.mark.parametrize("task", ["tag", "lm"])
def test_a_run_on_a_gpu_resumes(task, tmp_path, monkeypatch):
    save, options = Loop._save, samples.TINY | {"encoder": "lstm", "device": "auto", "out": tmp_path / "model"}
    with monkeypatch.context() as patched, pytest.raises(SystemExit, match="cuda"):
        patched.setattr(Loop, "_save", lambda loop: (save(loop), sys.exit(loop.network.device.type)))
        seqloom.train(task, ROWS[task](300), **options)
    check_learned(seqloom.train(task, ROWS[task](300), resume=True, **options).history, task)


@pytest.mark.parametrize(("task", "encoder"), [("tag", "cnn"), ("classify", "ffn"), ("lm", "attention")])
def test_lower_precision_learns_and_leaves_the_weights_exact(task, encoder, monkeypatch):
    class Exported(Exception):
        pass

    def stop(task, network, record, *_, **__):
        raise Exported(network, record["history"])

    products = set()
    monkeypatch.setattr(networks, "has_bfloat16", lambda _: True)
    monkeypatch.setattr(networks, "_may_round", lambda *_: True)
    monkeypatch.setattr(run, "write_model", stop)
    watch = torch.nn.modules.module.register_module_forward_hook
    with (
        watch(
            lambda layer, _, output: (
                products.add(output.dtype) if isinstance(layer, torch.nn.LayerNorm | torch.nn.Linear) else None
            )
        ),
        pytest.raises(Exported) as stopped,
    ):
        seqloom.train(task, ROWS[task](300), encoder=encoder, **samples.TINY | {"epochs": 2})
    network, history = stopped.value.args
    assert products == {torch.bfloat16, torch.float32}
    assert {tensor.dtype for tensor in network.to_tensors().values()} <= {np.dtype("float32"), np.dtype("int8")}
    check_learned(history, task)
