"""ONNX Runtime, with its telemetry off."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from seqloom.text.tables import Floats


class Graph:
    """One exported graph. With `sizes` for its named axes it takes no others, and is simplified to suit."""

    def __init__(self, path: Path, *, threads: int, sizes: Mapping[str, int] | None = None) -> None:
        import onnxruntime  # only now, well after the package has set ORT_DISABLE_TELEMETRY

        onnxruntime.disable_telemetry_events()  # Windows' own tracing ignores that variable
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = bool(sizes)  # a plan is kept for every shape seen, so only for fixed ones
        for axis, size in (sizes or {}).items():
            options.add_free_dimension_override_by_name(axis, size)
        self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        self._first_output = self._session.get_outputs()[0].name

    def __call__(self, output: str | None = None, /, **inputs: NDArray[Any]) -> Floats:
        """The named output, or else the first."""
        return self._session.run([output or self._first_output], inputs)[0]

    def run(self, outputs: list[str], inputs: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        return self._session.run(outputs, inputs)
