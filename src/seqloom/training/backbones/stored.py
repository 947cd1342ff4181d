"""A saved backbone's large matrices, which its graph alone holds."""

from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor

SCALES = ".scales"
"""Ends the name of an int8 matrix's scales."""


def is_in_graph(name: str, weight: Any) -> bool:
    """Whether a model folder keeps this weight of a backbone in its graph alone."""
    return "layers." in name and weight.ndim == 2


def weights_in(graph: bytes) -> dict[str, Tensor]:
    stored = {each.name: numpy_helper.to_array(each) for each in onnx.load_from_string(graph).graph.initializer}
    return {
        name: torch.tensor((weight * stored.get(name + SCALES, np.float32(1))).T).contiguous()
        for name, weight in stored.items()
        if is_in_graph(name, weight)
    }
