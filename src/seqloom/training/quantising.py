"""A graph whose products are of 8-bit integers."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx

from seqloom.errors import writing


def in_int8(graph: bytes) -> bytes:
    """Weights are rounded once, and each batch's vectors as they come. ONNX Runtime has no such GRU or Elman layer."""
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load_from_string(graph)
    del model.graph.value_info[:]  # the quantiser infers shapes anew, and stops at any that it would name otherwise
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)  # it advises on the root logger
    try:
        with writing("the temporary folder"), TemporaryDirectory() as folder:
            path = Path(folder) / "graph.onnx"
            # Seven bits of each weight, since processors without VNNI overflow on eight.
            quantize_dynamic(model, path, op_types_to_quantize=["MatMul", "LSTM"], per_channel=True, reduce_range=True)
            return path.read_bytes()
    finally:
        logging.disable(level)
