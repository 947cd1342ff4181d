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

from seqloom.runtime.engines.base import Engine
from seqloom.runtime.folder import BACKBONE_GRAPH, MANIFEST, Manifest, manifest_file, model_files, write_files
from seqloom.runtime.loading import open_engine
from seqloom.training.graphs.builder import OPSET
from seqloom.training.graphs.quantising import graph_in_int8, graph_of_backbone
from seqloom.training.graphs.written import can_write, has_int8, written_graphs
from seqloom.training.networks import Network, rebuild
from seqloom.training.settings import MOST_INT8_LOSS
from seqloom.training.tasks.task import GraphPlan, Task, state_names

_TOLERANCE = 1e-3


def write_model(task: Task[Any], network: Network, record: dict[str, Any], folder: Path, *, threads: int) -> None:
    """Write the model into `folder`. `record` is the story of its training, and gains the closing scores."""
    task.settle(network)
    network = network.cpu().eval()
    tensors, others = task.contents(network)
    plans, encoder, settled = task.graphs(network), network.encoder, task.settled
    if can_write(network):
        graphs = written_graphs(network, int8=False)
    else:
        graphs = {f"{name}.onnx": export_graph(network, plan) for name, plan in plans.items()}
    graphs |= {BACKBONE_GRAPH: graph_of_backbone(network, int8=False)} if task.backbone else {}
    optional = "threshold", "familiarity", "added_familiarity"
    record = record | {name: value for name in optional if (value := getattr(settled, name))}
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
        calibration=settled.calibration,
        consistency=settled.consistency,
    )

    def saved(changed: Mapping[str, bytes]) -> Engine[Any]:
        files.update(changed)
        write_files(folder, {**changed, MANIFEST: manifest_file(manifest, files)})
        return open_engine(folder, threads=threads)

    model = saved(files)
    _check_against_torch(task, rebuilt := rebuild(model.folder), model)
    # The closing scores are the saved model's own, rounded tables and all.
    settings, dev = task.settings, task.evaluate_saved(model)
    # A small dev set could not show what int8 costs.
    is_offered = "int8" not in settings.given and has_int8(network) and not task.is_small
    if settings.int8 or is_offered:
        rounded, before = graph_in_int8(model.folder, rebuilt), getattr(dev, task.metric)
        exact = {name: files[name] for name in rounded}
        dev = task.evaluate_saved(model := saved(rounded))
        change = 100 * (getattr(dev, task.metric) - before)
        is_kept = -change <= (settings.int8_loss if settings.int8 else MOST_INT8_LOSS) + 1e-9
        record = record | ({"dev_before_int8": before} if is_kept else {"int8_refused": -change})
        manifest = replace(manifest, settings=manifest.settings | {"int8": is_kept})
        if not is_kept:
            dev = task.evaluate_saved(model := saved(exact))
    record = record | task.compare(model) | task.closing(dev, model, threads)
    write_files(folder, {MANIFEST: manifest_file(replace(manifest, training=record), files)})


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
                opset_version=OPSET,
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
