"""Carries OpenTelemetry context across the bus. Without an SDK it only passes the context on."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from wellworn_core.messages import Event

_EventT = TypeVar("_EventT", bound=Event)

# Trace context alone: baggage could carry a caller's text into every service.
_propagator = TraceContextTextMapPropagator()
_tracer = trace.get_tracer("wellworn")


def current() -> dict[str, str]:
    carrier: dict[str, str] = {}
    _propagator.inject(carrier)
    return carrier


def stamped(event: _EventT) -> _EventT:
    """The event as part of the trace that is under way."""
    return event if event.trace else event.model_copy(update={"trace": current()})


@contextmanager
def span(name: str, parent: Mapping[str, str]) -> Iterator[None]:
    """Continue the trace that `parent` carries. An error's text, maybe a user's, stays out."""
    with _tracer.start_as_current_span(
        name,
        context=_propagator.extract(parent),
        kind=trace.SpanKind.CONSUMER,
        record_exception=False,
        set_status_on_exception=False,
    ) as started:
        try:
            yield
        except Exception as error:
            started.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise
