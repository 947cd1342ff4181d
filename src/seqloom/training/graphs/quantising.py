"""A graph whose products are of 8-bit integers."""

import logging
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx

from seqloom.data.sources import Source
from seqloom.errors import InputError, writing
from seqloom.io.reading import Reading
from seqloom.runtime.folder import BACKBONE_GRAPH, MANIFEST, Folder, manifest_file, write_files
from seqloom.runtime.loading import open_engine
from seqloom.training.graphs.backbone import backbone_graph
from seqloom.training.graphs.written import has_int8, written_graphs
from seqloom.training.networks import Network, rebuild


def write_int8_copy(model: Folder, folder: Path, dev: Source | None, reading: Reading, threads: int | None) -> None:
    """With `dev`, its manifest has the score on that, before and after."""
    manifest, training = model.manifest, model.manifest.training
    if model.parts:
        raise InputError(f"{model.name}: this is a cascade. Quantize its two models, and join those.")
    if manifest.task == "lm" or manifest.settings.get("int8"):
        cause = "a language model has no int8 form" if manifest.task == "lm" else "this model is in int8 already"
        raise InputError(f"{model.name}: {cause}. Use it as it is.")
    files = {name: content for name, content in model.read_files().items() if name != MANIFEST}
    files |= graph_in_int8(model, rebuild(model))
    settings = manifest.settings | {"int8": True}
    manifest = replace(manifest, settings=settings, training=training | {"dev_is_stale": True})
    write_files(folder, files | {MANIFEST: manifest_file(manifest, files)})
    if dev is not None:
        before, after = (open_engine(each, threads=threads).evaluate(dev, reading) for each in (model, folder))
        scores = replace(after, warnings=[], rule=None, confusion=None, coverage=None, min_scores=None).to_dict()
        training = {name: value for name, value in training.items() if name != "learned_dev"}
        training |= {"folds": 0} if "folds" in training else {}  # still a probe, but not scored in folds
        training |= {"dev": scores, "dev_before_int8": getattr(before, training["metric"])}
        write_files(folder, {MANIFEST: manifest_file(replace(manifest, training=training), files)})


def graph_in_int8(model: Folder, network: Network) -> dict[str, bytes]:
    """The file that changes. Beside a backbone, the encoder costs next to nothing."""
    if model.manifest.backbone:
        return {BACKBONE_GRAPH: graph_of_backbone(network, int8=True)}
    if has_int8(network):
        return {"encoder.onnx": written_graphs(network, int8=True)["encoder.onnx"]}
    return {"encoder.onnx": in_int8((model.path / "encoder.onnx").read_bytes())}


def graph_of_backbone(network: Any, *, int8: bool) -> bytes:
    return backbone_graph(network.backbone, network.embedding.projection.weight, network.layer_shares(), int8=int8)


def in_int8(graph: bytes) -> bytes:
    """Weights are rounded once, and each batch's vectors as they come. ONNX Runtime has no such GRU or Elman layer."""
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    level = logging.root.manager.disable
    logging.disable(logging.WARNING)  # the quantiser advises on the root logger
    try:
        with writing("the temporary folder"), TemporaryDirectory() as folder:
            path = Path(folder) / "graph.onnx"
            # The exporter leaves large weights to be rearranged at loading, and only constants are quantised.
            options = onnxruntime.SessionOptions()
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
            options.optimized_model_filepath = str(path)
            fusing = ["MatMulAddFusion"]  # makes a node that has no int8 form
            onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], disabled_optimizers=fusing)
            model = onnx.load(path)
            del model.graph.value_info[:]  # shapes are inferred anew, and any that would be named otherwise stop it
            # Seven bits of each weight, since processors without VNNI overflow on eight.
            quantize_dynamic(model, path, op_types_to_quantize=["MatMul", "LSTM"], per_channel=True, reduce_range=True)
            return path.read_bytes()
    finally:
        logging.disable(level)
