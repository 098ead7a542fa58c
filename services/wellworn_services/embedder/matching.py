"""A memory's vectors as they are stored, and how a query is matched against them."""

from collections.abc import Sequence

import numpy as np

from wellworn_services.embedder.model import Embedded, Floats, unit
from wellworn_services.embedder.store import Packed

# A token takes 384 bytes, and each is read for every search that its memory is a finalist of.
_MOST_TOKENS = 128
# No part of a unit vector in hundreds of dimensions is far above 0.4, so this uses all of a byte.
_BYTE_SCALE = 300


def packed(embedded: Embedded) -> Packed:
    tokens = embedded.tokens
    if len(tokens) > _MOST_TOKENS:
        # Each token once. A vocabulary lists common ones first, so the highest ids say most.
        _, firsts = np.unique(embedded.token_ids, return_index=True)
        tokens = tokens[firsts[-_MOST_TOKENS:]]
    return Packed(
        size=embedded.chunks.shape[1],
        chunks=embedded.chunks.astype(np.float32).tobytes(),
        tokens=np.clip(np.rint(tokens * _BYTE_SCALE), -127, 127).astype(np.int8).tobytes(),
    )


def chunks_of(stored: Packed) -> Floats:
    return np.frombuffer(stored.chunks, np.float32).reshape(-1, stored.size)


def cosine(query: Floats, stored: Packed) -> float:
    """With the memory's nearest chunk."""
    return float((chunks_of(stored) @ query).max())


def likeness(one: Packed, other: Packed) -> float:
    """The cosine of two whole memories."""
    return float(unit(chunks_of(one).mean(axis=0)) @ unit(chunks_of(other).mean(axis=0)))


def max_sims(
    query: Embedded, words: Sequence[tuple[int, int, float]], stored: Sequence[Packed]
) -> list[float]:
    """For each memory, the weighted mean of how well its best token matches each of the query's."""
    weights = np.zeros(len(query.starts), np.float32)
    starts = np.array(query.starts)
    for start, end, weight in words:
        pieces = (starts >= start) & (starts < end)
        weights[pieces] = weight / max(pieces.sum(), 1)
    if not weights.any():
        return [0.0] * len(stored)
    asked = query.tokens[weights > 0].T / _BYTE_SCALE
    weights = weights[weights > 0] / weights.sum()
    return [float((_tokens_of(each) @ asked).max(axis=0, initial=0) @ weights) for each in stored]


def _tokens_of(stored: Packed) -> Floats:
    return np.frombuffer(stored.tokens, np.int8).reshape(-1, stored.size).astype(np.float32)
