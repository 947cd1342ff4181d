"""A graph whose products are of 8-bit integers."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx

from seqloom.errors import writing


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
