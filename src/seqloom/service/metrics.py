"""What `/metrics` reports. No label holds anything that a client chose."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Counter("seqloom_requests", "Requests answered.", ["route", "status"], registry=own)
        self.seconds = Histogram(
            "seqloom_request_seconds", "Time to answer.", ["route"], registry=own, buckets=_SECONDS
        )
        self.queue = Gauge("seqloom_queue_requests", "Requests in flight.", registry=own)
        sizes = [2**power for power in range(10)]
        self.batches = Histogram("seqloom_batch_texts", "Texts in each batch.", registry=own, buckets=sizes)
