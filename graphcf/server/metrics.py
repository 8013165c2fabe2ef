"""Prometheus metrics. Workers keep their counts in one folder, so that any can give the sums."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from graphcf.model.backend import Freshness

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"  # read when a process imports prometheus_client
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


@dataclass(frozen=True)
class Condition:
    """How a model is at the time of asking."""

    freshness: Freshness | None  # None if the model is out of reach
    reload_failed: bool


class Metrics:
    SLOTS = ("recommend", "similar", "together", "trending")

    def __init__(self) -> None:
        self._registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"graphcf_{name}", meaning, labels, registry=self._registry)

        self.requests = counter("requests", "Requests that have ended.", "path", "status")
        self.lists = counter("lists", "Lists that were given out.", "model", "slot")
        self.clicks = counter("clicks", "Events that named a list.", "model", "slot")
        self.fallbacks = counter("fallbacks", "Lists that held only the fallback.", "model")
        self.failed_reloads = counter("failed_reloads", "Model files that were unusable.", "model")
        self.failed_updates = counter("failed_updates", "Updates that failed.", "model")
        self.seconds = Histogram(
            "graphcf_request_duration_seconds",
            "From a request's arrival to its reply.",
            ["path"],
            registry=self._registry,
            buckets=SECONDS,
        )

    def start_at_zero(self, model: str) -> None:
        """Prometheus sees no rise in a series that first appears with 1."""
        for counter in (self.fallbacks, self.failed_reloads, self.failed_updates):
            counter.labels(model)
        for slot in self.SLOTS:
            self.lists.labels(model, slot)
            self.clicks.labels(model, slot)

    def text(self, conditions: Mapping[str, Condition]) -> bytes:
        counts = self._registry
        if FOLDER_VARIABLE in os.environ:
            MultiProcessCollector(counts := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(counts) + generate_latest(_Gauges(conditions))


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
