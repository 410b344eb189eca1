"""What this server process has done, for Prometheus."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Tally(dict[tuple[str, ...], Callable[[], None]]):
    """`tally[labels]()` adds one. The series is remembered, since finding it costs more than counting."""

    def __init__(self, counter: Counter) -> None:
        self._counter = counter

    def __missing__(self, labels: tuple[str, ...]) -> Callable[[], None]:
        self[labels] = self._counter.labels(*labels).inc
        return self[labels]


class Metrics:
    """Labels come from the routes and the stored experiments, never from a request, so the series stay few."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self.requests = self._tally("requests", "API requests answered.", "operation", "status")
        self.decisions = self._tally("decisions", "Decisions served, repeats included.", "experiment", "arm")
        self.rewards = self._tally("rewards", "Rewards acknowledged.", "experiment", "outcome")
        self.seconds = Histogram(
            "armwise_request_seconds",
            "Time to answer a request.",
            ["operation"],
            buckets=SECONDS,
            registry=self._registry,
        )

    def _tally(self, name: str, meaning: str, *labels: str) -> Tally:
        return Tally(Counter(f"armwise_{name}", meaning, labels, registry=self._registry))

    def text(self) -> bytes:
        return generate_latest(self._registry)
