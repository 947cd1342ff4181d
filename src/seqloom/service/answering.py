"""The work behind the routes that take texts. It can be pickled, for a worker process."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from seqloom.api.redacting import Redactor
from seqloom.data.example import Example
from seqloom.io.output import json_line
from seqloom.redact.pipeline import Redacted
from seqloom.runtime.engines.base import Engine


class Job(NamedTuple):
    """Requests share a batch when their jobs are equal."""

    route: str
    min_score: float = 0
    layer: int = -1
    pooled: bool = False


@dataclass
class Answering:
    engine: Engine[Any]
    redactor: Redactor

    def __call__(self, job: Job, texts: list[str]) -> list[str]:
        """The JSON of each text's result."""
        return [json_line(result)[:-1] for result in self._results(job, texts)]

    def _results(self, job: Job, texts: list[str]) -> Iterable[dict[str, Any]]:
        if job.route == "/redact":
            return map(_without_identifiers, self.redactor.redact(texts))
        examples = list(map(Example, texts))
        if job.route == "/embed":
            return (each.to_dict() for each in self.engine.embed(examples, layer=job.layer, pooled=job.pooled))
        return (each.to_dict() for each in self.engine.predictor(job.min_score)(examples))


def _without_identifiers(result: Redacted) -> dict[str, Any]:
    """So that a caller may store the whole result."""
    spans = [{key: value for key, value in span.to_dict().items() if key != "text"} for span in result.spans]
    return {"text": result.text, "spans": spans}
