import pytest
import urllib3
from fastapi import FastAPI
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.server.world import SameMaterial, make_run
from whyrec.server import _app, serve


class Logs(list):
    """A logger and its provider. The SDK's own have moved between its releases."""

    def get_logger(self, *_, **__):
        return self

    def emit(self, **record):
        self.append(repr(record))


@pytest.mark.parametrize("has_our_settings", [True, False])
def test_no_id_or_token_reaches_telemetry_as_it_would_by_default(monkeypatch, has_our_settings):
    spans, metrics, logs, tracer = (
        InMemorySpanExporter(),
        InMemoryMetricReader(),
        Logs(),
        TracerProvider(),
    )
    tracer.add_span_processor(SimpleSpanProcessor(spans))
    # A process can set its global providers only once, so these are handed to the application.
    providers = {
        "tracer_provider": tracer,
        "meter_provider": MeterProvider([metrics]),
        "logger_provider": logs,
    }

    def observed(telemetry, **rest):
        return FastAPI(telemetry=providers | (telemetry if has_our_settings else {}), **rest)

    monkeypatch.setattr(_app, "FastAPI", observed)
    recommender = SameMaterial()
    with serve(make_run(recommender), 0, "127.0.0.1", [], False, token="the-token") as server:

        def status(path):
            return urllib3.request("GET", f"{server.url}{path}&token=the-token").status

        assert status("/api/why?user=U100&item=1") == 200
        assert status("/api/why?user=U100&item=in-a-query") == 404
        assert status("/api/why?user=U100&item=1&k=in-a-bad-value") == 422
        assert status("/users/in-a-path?k=1") == 404
        recommender.on_call = lambda queries: {}["in-an-error"]
        assert status("/api/why?user=U10&item=2") == 500
    counted = metrics.get_metrics_data().to_json()
    exported = "".join([counted, *logs, *(span.to_json() for span in spans.get_finished_spans())])
    planted = ["U100", "in-a-query", "in-a-bad-value", "in-a-path", "in-an-error", "the-token"]
    assert [text for text in planted if text in exported] == ([] if has_our_settings else planted)
    assert '"http.route": "/api/why"' in counted
