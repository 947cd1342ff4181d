"""Whether bfloat16 pays on a device. It has float32's range, so losses need no scaling."""

from functools import cache
from timeit import repeat

import numpy as np
import torch

LEAST_WIDTH = 128
"""On a CPU, rounding the inputs of narrower products takes as long as it saves."""
_TIMED = (512, 384, 1536)
_LEAST_GAIN = 1.4


@cache
def products_a_second(kind: torch.dtype) -> float:
    """On this CPU, with the threads that PyTorch has."""
    left, right = torch.ones(_TIMED[:2], dtype=kind), torch.ones(_TIMED[1:], dtype=kind)
    return float(np.prod(_TIMED)) / min(repeat(lambda: left @ right, number=1, repeat=8))


def quickest_kind() -> torch.dtype:
    """Some processors multiply bfloat16 at several times the speed of float32, and others at a fraction of it."""
    is_faster = products_a_second(torch.bfloat16) > _LEAST_GAIN * products_a_second(torch.float32)
    return torch.bfloat16 if is_faster else torch.float32


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return quickest_kind() is torch.bfloat16
