"""Prometheus metrics. Any worker gives the sums over all of them."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from graphcf.model.backend import Freshness
from graphcf.server.counters import Block, Counters, Key

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)
BUCKETS = (*map(str, SECONDS), "+Inf")
COUNTERS = {  # each with its meaning and its labels
    "requests": ("Requests that have ended.", ["path", "status"]),
    "lists": ("Lists that were given out.", ["model", "slot"]),
    "fallbacks": ("Lists that held only the fallback.", ["model"]),
    "failed_reloads": ("Model files that were unusable.", ["model"]),
    "failed_updates": ("Updates that failed.", ["model"]),
}


@dataclass(frozen=True)
class Condition:
    """How a model is at the time of asking."""

    freshness: Freshness | None  # None if the model is out of reach
    reload_failed: bool


class Metrics:
    SLOTS = ("recommend", "similar", "together", "trending", "rerank")

    def __init__(self, counters: Counters | None = None) -> None:
        self._counters = counters or Counters([Block()], 0)

    def count(self, name: str, *labels: str) -> None:
        """Add one to a series of `COUNTERS`."""
        self._counters.add((name, *labels))

    def count_request(self, path: str, status: int, seconds: float) -> None:
        self.count("requests", path, str(status))
        self._counters.add(("bucket", path, BUCKETS[bisect_left(SECONDS, seconds)]))
        self._counters.add(("seconds", path), seconds)

    def add_unwritten(self, batches: int) -> None:
        self._counters.add(("unwritten",), batches)

    def has_unwritten(self) -> bool:
        """Return whether any worker holds counts of an experiment that no store has yet."""
        return self._counters.sums().get(("unwritten",), 0) > 0

    def start_at_zero(self, model: str) -> None:
        """Prometheus sees no rise in a series that first appears with 1."""
        for name in ("fallbacks", "failed_reloads", "failed_updates"):
            self._counters.add((name, model), 0)
        for slot in self.SLOTS:
            self._counters.add(("lists", model, slot), 0)

    def text(self, conditions: Mapping[str, Condition]) -> bytes:
        counts = _Counts(dict(self._counters.sums()))
        return generate_latest(counts) + generate_latest(_Gauges(conditions))


@dataclass(frozen=True)
class _Counts:
    sums: Mapping[Key, float]

    def collect(self) -> Iterable[Metric]:
        counters = {
            name: CounterMetricFamily(f"graphcf_{name}", meaning, labels=labels)
            for name, (meaning, labels) in COUNTERS.items()
        }
        durations = HistogramMetricFamily(
            "graphcf_request_duration_seconds",
            "From a request's arrival to its reply.",
            labels=["path"],
        )
        for (name, *labels), value in sorted(self.sums.items()):
            if name in counters:
                counters[name].add_metric(labels, value)
            elif name == "seconds":
                counts = accumulate(self.sums.get(("bucket", *labels, top), 0) for top in BUCKETS)
                durations.add_metric(labels, list(zip(BUCKETS, counts, strict=True)), value)
        return [*counters.values(), durations]


@dataclass(frozen=True)
class _Gauges:
    conditions: Mapping[str, Condition]

    def collect(self) -> Iterable[Metric]:
        def gauge(name: str, meaning: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"graphcf_model_{name}", meaning, labels=["model"])

        ready = gauge("ready", "1 if the model can be reached.")
        stale = gauge("reload_failed", "1 if a newer model file is unusable.")
        age = gauge("age_seconds", "Since the last fit or update.")
        events = gauge("events_since", "Events that the links have not seen.")
        for name, condition in self.conditions.items():
            ready.add_metric([name], condition.freshness is not None)
            stale.add_metric([name], condition.reload_failed)
            if freshness := condition.freshness:
                events.add_metric([name], freshness.events)
                if freshness.age is not None:
                    age.add_metric([name], freshness.age)
        return [ready, stale, age, events]
