"""From a trained network to a model folder that is known to give the same scores."""

import logging
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from seqloom.runtime.backbone import BackboneInputs
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.folder import BACKBONE_GRAPH, MANIFEST, Manifest, manifest_file, model_files, write_files
from seqloom.runtime.loading import open_engine
from seqloom.training.networks import Network, rebuild
from seqloom.training.quantising import graph_in_int8, graph_of_backbone
from seqloom.training.tasks.task import NO_DEV_WARNING, GraphPlan, Task, state_names

_OPSET = 20
_TOLERANCE = 1e-3


def write_model(task: Task[Any], network: Network, record: dict[str, Any], folder: Path, *, threads: int) -> None:
    """Write the model into `folder`. `record` is the story of its training, and gains the closing scores."""
    network = network.cpu().eval()
    tensors, others = task.contents(network)
    plans, encoder = task.graphs(network), network.encoder
    graphs = {f"{name}.onnx": export_graph(network, plan) for name, plan in plans.items()}
    graphs |= {BACKBONE_GRAPH: graph_of_backbone(network, int8=False)} if task.backbone else {}
    files = model_files(tensors, graphs | others, task.pretrained)
    manifest = Manifest(
        task=task.name,
        **task.manifest_fields(),
        encoder={
            "output_width": encoder.output_width,
            "causal": encoder.causal,
            "receptive_field": encoder.receptive_field,
            "encoder_parameters": sum(weight.numel() for weight in encoder.parameters()),
        },
        vectors=[each.source for each in task.pretrained],
        graphs={
            name: {"file": f"{name}.onnx", "inputs": _input_names(plan), "outputs": _output_names(plan)}
            for name, plan in plans.items()
        },
        parameters=sum(weight.numel() for weight in network.parameters()),
        training=record,
    )

    memories: dict[int, dict[bytes, Any]] = {}

    def saved(changed: Mapping[str, bytes] = {}) -> Engine[Any]:
        files.update(changed)
        write_files(folder, {**changed, MANIFEST: manifest_file(manifest, files)})
        model = open_engine(folder, threads=threads)
        if isinstance(inputs := getattr(model, "inputs", None), BackboneInputs):
            inputs.memory = memories.setdefault(len(files[BACKBONE_GRAPH]), {})
        return model

    write_files(folder, files)
    model = saved()
    _check_against_torch(task, rebuild(model.folder), model)
    has_dev = NO_DEV_WARNING not in task.warnings
    if has_dev and (tuned := task.tune(model)):
        manifest = replace(manifest, **tuned)
        model = saved()
    if task.settings.int8:
        before, rounded = getattr(task.evaluate_saved(model), task.metric), graph_in_int8(model.folder)
        exact = {name: files[name] for name in rounded}
        model = saved(rounded)
        if (
            task.backbone
            and (loss := 100 * (before - getattr(task.evaluate_saved(model), task.metric))) > task.settings.int8_loss
        ):
            manifest, record = (
                replace(manifest, settings=manifest.settings | {"int8": False}),
                record | {"int8_refused": loss},
            )
            model = saved(exact)
        else:
            record = record | {"dev_before_int8": before}
    if has_dev:
        manifest = replace(manifest, calibration=task.calibrate(model))
        model = saved()
    # The closing scores are the saved model's own, rounded tables and all.
    closing = task.compare(model)
    dev = task.evaluate_saved(model)
    closing |= {"dev": dev.to_dict(), "warnings": task.warnings + task.judge(dev)}
    if task.parent is not None:
        old = task.evaluate_saved(open_engine(task.parent.folder, threads=threads)).to_dict()
        old["labels"] = {name: each for name, each in old["labels"].items() if name in task.parent.manifest.labels}
        closing |= {"init": task.parent.folder.fingerprint, "dev_before": old}
    write_files(folder, {MANIFEST: manifest_file(replace(manifest, training=record | closing), files)})


class _Method(nn.Module):
    """The exporter wants a module whose `forward` is the graph."""

    def __init__(self, network: nn.Module, method: Callable[..., Any]) -> None:
        super().__init__()
        self.network = network
        self.method = method

    def forward(self, *inputs: Tensor) -> Any:
        return self.method(*inputs)


def _input_names(plan: GraphPlan) -> list[str]:
    return [*plan.inputs, *state_names(plan.state)]


@torch.no_grad()
def _output_names(plan: GraphPlan) -> list[str]:
    outputs = plan.method(*plan.inputs.values(), *plan.state)
    layers = range(1, len(outputs) - len(plan.state) if isinstance(outputs, tuple) else 1)
    return [plan.output, *(f"layer_{depth}" for depth in layers), *(f"next_{name}" for name in state_names(plan.state))]


def export_graph(network: nn.Module, plan: GraphPlan) -> bytes:
    axes = (*({0: "batch", 1: "time"} for _ in plan.inputs), *({0: "batch"} for _ in plan.state))
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    # The exporter's remarks are about its own internals. Our check of the result is what counts.
    with warnings.catch_warnings(action="ignore"):
        logger.setLevel(logging.ERROR)
        try:
            program = torch.onnx.export(
                _Method(network, plan.method).eval(),
                (*plan.inputs.values(), *plan.state),
                input_names=_input_names(plan),
                output_names=_output_names(plan),
                dynamic_shapes=(axes,),
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
        finally:
            logger.setLevel(level)
    assert program is not None
    model = program.model_proto
    graph: Any = model.graph
    # Debugging notes hold stack traces, with the paths of the machine that trained the model.
    for part in (
        model,
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    return model.SerializeToString()


@torch.no_grad()
def _check_against_torch(task: Task[Any], network: Network, model: Engine[Any]) -> None:
    for expected, found in task.trials(network, model):
        if not np.allclose(found, expected, rtol=_TOLERANCE, atol=_TOLERANCE):
            raise RuntimeError(
                f"The exported model's scores differ from PyTorch's by up to {np.abs(found - expected).max():.3g}, "
                "so it was not saved. Please report this with your versions of torch and onnxruntime; "
                "--resume repeats the export without training again."
            )
