"""A memory's vectors as they are stored, and how a query is matched against them."""

from bisect import bisect_left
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


def cosines(query: Floats, stored: Sequence[Packed]) -> list[float]:
    """With each memory's nearest chunk."""
    chunks = np.frombuffer(b"".join(each.chunks for each in stored), np.float32)
    counts = [len(each.chunks) // query.nbytes for each in stored]
    best: list[float] = _best_of_each(chunks.reshape(-1, len(query)) @ query, counts).tolist()
    return best


def likeness(one: Packed, other: Packed) -> float:
    """The cosine of two whole memories."""
    return float(unit(chunks_of(one).mean(axis=0)) @ unit(chunks_of(other).mean(axis=0)))


def max_sims(
    query: Embedded, words: Sequence[tuple[int, int, float]], stored: Sequence[Packed]
) -> list[float]:
    """For each memory, the weighted mean of how well its best token matches each of the query's."""
    weights = np.zeros(len(query.starts), np.float32)
    for start, end, weight in words:
        first, after = bisect_left(query.starts, start), bisect_left(query.starts, end)
        weights[first:after] = weight / max(after - first, 1)
    if not weights.any():
        return [0.0] * len(stored)
    asked = np.ascontiguousarray(query.tokens[weights > 0].T / _BYTE_SCALE)
    size = len(asked)
    # One memory at a time, so that its tokens stay in the processor's cache as they are widened.
    products = [
        np.frombuffer(each.tokens or bytes(size), np.int8).reshape(-1, size).astype(np.float32)
        @ asked
        for each in stored
    ]
    best = _best_of_each(np.concatenate(products), list(map(len, products)))
    means: list[float] = (best @ weights[weights > 0] / weights.sum()).tolist()
    return means


def _best_of_each(rows: Floats, counts: Sequence[int]) -> Floats:
    best: Floats = np.maximum.reduceat(rows, np.cumsum([0, *counts[:-1]]))
    return best
