"""Tracing is most of a tiny model's training, and the tests train the same few shapes again and again.

So each shape is traced once. Every model is still translated to ONNX with its own weights, and checked against
PyTorch. Tests in a subprocess use none of this.
"""

from functools import cache

import torch
from torch.onnx._internal.exporter import _core
from torch.onnx._internal.exporter._registration import ONNXRegistry

_PLAIN = (bool, int, float, str, tuple, list, type(None))
_UNREAD = ("dropout", "_flat_weights", "_flat_weight_refs")
_OUTSIDE_THE_GRAPH = ("network.embedding", "network.votes", "network.changes")


def _shape_of(module, inputs, options):
    has_tables = hasattr(module.network, "step")  # a language model's output may be its input table
    parts = [
        (
            name,
            type(part),
            {key: value for key, value in vars(part).items() if isinstance(value, _PLAIN) and key not in _UNREAD},
            [weight.shape for weight in (*part.parameters(recurse=False), *part.buffers(recurse=False))],
        )
        for name, part in module.named_modules()
        if has_tables or not name.startswith(_OUTSIDE_THE_GRAPH)
    ]
    return repr((module.method.__qualname__, parts, [each.shape for each in inputs], options))


def trace_each_shape_once(patch):
    export, decompose, traced = torch.onnx.export, _core._prepare_exported_program_for_export, {}

    def export_once(module, inputs, **options):
        shape = _shape_of(module, inputs, options)
        if program := traced.get(shape):
            weights = dict(module.named_parameters(remove_duplicate=False)) | dict(module.named_buffers())
            for held in (program.state_dict, program.constants):
                held.update({name: weights[name] for name in held.keys() & weights.keys()})

        def decompose_once(*given, **named):
            return program or traced.setdefault(shape, decompose(*given, **named))

        patch.setattr(_core, "_prepare_exported_program_for_export", decompose_once)
        return export(program or module, inputs, **options)

    patch.setattr(torch.onnx, "export", export_once)
    # The exporter also builds the same table of operators for every graph.
    patch.setattr(ONNXRegistry, "from_torchlib", staticmethod(cache(ONNXRegistry.from_torchlib)))
