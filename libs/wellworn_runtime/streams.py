"""Makes JetStream match the catalogue."""

from nats.js import JetStreamContext
from nats.js.api import AckPolicy, ConsumerConfig, StreamConfig
from nats.js.errors import NotFoundError

from wellworn_core.catalogue import DEAD_LETTERS, STREAMS, Stream
from wellworn_runtime.settings import Settings


async def declare(jetstream: JetStreamContext, settings: Settings) -> None:
    """Create or update every stream and every reader's consumer.

    Each service declares them all, so work for a service that has never run still counts as its
    backlog, and a changed setting reaches a consumer that already exists.
    """
    for stream in (*STREAMS, DEAD_LETTERS):
        config = StreamConfig(
            name=stream.name, subjects=[stream.subjects], max_age=stream.retention.total_seconds()
        )
        try:
            await jetstream.update_stream(config)
        except NotFoundError:
            await jetstream.add_stream(config)
        for reader in stream.readers:
            await jetstream.add_consumer(stream.name, _consumer(stream, reader, settings))


def _consumer(stream: Stream, reader: str, settings: Settings) -> ConsumerConfig:
    # No filter: a barrier can then tell from one number whether all before it is done.
    return ConsumerConfig(
        durable_name=reader,
        ack_policy=AckPolicy.EXPLICIT,
        ack_wait=settings.redelivery_seconds,
        max_ack_pending=1 if stream.ordered else 1000,
    )
