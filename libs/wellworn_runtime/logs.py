"""Structured logs: one JSON object a line on standard error, with the trace that it is part of."""

import logging
import sys

import structlog
from opentelemetry import trace
from structlog.typing import EventDict, Processor, WrappedLogger

from wellworn_core.redaction import redact


def configure(service: str, level: str) -> None:
    """Send our logs and every library's through one format."""

    def with_context(_: WrappedLogger, __: str, entry: EventDict) -> EventDict:
        span = trace.get_current_span().get_span_context()
        if span.is_valid:
            entry["trace_id"] = trace.format_trace_id(span.trace_id)
        return {"service": service, **entry}

    shared: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        with_context,
        _redacted,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(), foreign_pre_chain=shared
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("wellworn_runtime", "wellworn_services"):
        logging.getLogger(package).setLevel(level.upper())


def _redacted(_: WrappedLogger, __: str, entry: EventDict) -> EventDict:
    # A library's error may quote a URL with its password.
    return {key: redact(value) if isinstance(value, str) else value for key, value in entry.items()}
