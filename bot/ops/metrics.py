"""Prometheus metrics. Counters are this process's; gauges are read from the ledger, and alike on every replica."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from memory.ledger.upkeep import Backlog
from memory.values import Answer

_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 30, 60)


class Metrics:
    def __init__(self, *, has_model: bool) -> None:
        self._has_model = has_model
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._seconds = Histogram(
            "supportmind_answer_seconds", "Time to work out an answer", ["stage"], buckets=_SECONDS, registry=registry
        )
        self._answers = Counter("supportmind_answers", "Answers, by what memory said", ["memory"], registry=registry)
        self._fallbacks = Counter(
            "supportmind_fallbacks", "Answers that the first model did not write", ["to"], registry=registry
        )
        self._up = Gauge("supportmind_up", "Whether a part can be reached", ["part"], registry=registry)
        self._lag = Gauge("supportmind_sync_lag_seconds", "Age of the oldest change not in a bank", registry=registry)
        self._behind = Gauge("supportmind_sync_pending", "Documents that the banks are behind by", registry=registry)
        self._jobs = Gauge("supportmind_jobs_waiting", "Jobs that are due or running", ["kind"], registry=registry)
        self._dead = Gauge("supportmind_dead_letters", "Jobs that can't succeed", ["kind"], registry=registry)
        for target in ("fallback_model", "no_model"):
            self._fallbacks.labels(target)

    def answered(self, answer: Answer) -> None:
        timings = answer.timings
        for stage, ms in (("recall", timings.recall_ms), ("model", timings.model_ms), ("total", timings.total_ms)):
            self._seconds.labels(stage).observe(ms / 1000)
        self._answers.labels(answer.briefing.memory.value).inc()
        if answer.reply.model is None and self._has_model:
            self._fallbacks.labels("no_model").inc()
        elif answer.reply.fell_back:
            self._fallbacks.labels("fallback_model").inc()

    def render(self, parts: dict[str, bool], backlog: Backlog | None) -> bytes:
        """The text format. Without a `backlog` the ledger's gauges keep their last values."""
        for part, up in parts.items():
            self._up.labels(part).set(up)
        if backlog:
            self._lag.set(backlog.lag_seconds)
            self._behind.set(backlog.documents)
            for gauge, counts in ((self._jobs, backlog.jobs), (self._dead, backlog.dead_letters)):
                gauge.clear()
                for kind, count in counts.items():
                    gauge.labels(kind).set(count)
        return generate_latest(self._registry)
