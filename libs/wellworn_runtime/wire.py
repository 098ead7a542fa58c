"""A value as bytes: JSON, compressed only when it would not fit in a message otherwise."""

import zlib
from typing import TypeVar

from wellworn_core.errors import BadInput
from wellworn_core.values import Value

_ValueT = TypeVar("_ValueT", bound=Value)

# NATS allows 1 MiB for a message with its headers, and a dead letter gains some.
_MOST_BYTES = 1_000_000
_ZLIB_HEADER = b"\x78"


def encode(value: Value) -> bytes:
    body = value.model_dump_json().encode()
    if len(body) > _MOST_BYTES:
        body = zlib.compress(body)
    if len(body) > _MOST_BYTES:
        raise BadInput(
            f"{type(value).__name__} is {len(body):,} bytes even when compressed, and the limit is "
            f"{_MOST_BYTES:,}. Send it in smaller parts."
        )
    return body


def decode(kind: type[_ValueT], body: bytes) -> _ValueT:
    """Raises ValueError if the bytes are not such a value."""
    try:
        text = zlib.decompress(body) if body.startswith(_ZLIB_HEADER) else body
    except zlib.error as error:
        raise ValueError(f"the body is neither JSON nor zlib: {error}") from error
    return kind.model_validate_json(text)
