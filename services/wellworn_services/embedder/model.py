"""The ONNX model: texts in, a vector for each chunk and for each token out."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from wellworn_services.embedder.download import ModelFiles
from wellworn_services.embedder.vectors import MOST_CHUNKS

Floats = NDArray[np.float32]
Infer = Callable[[Sequence[Encoding]], Floats]

# Sentence models are trained on about this many tokens, and blur what is longer.
_CHUNK_TOKENS = 128
_OVERLAP_TOKENS = 16
# More than the chunks can hold, so that the rest is never tokenized.
_MOST_CHARACTERS = MOST_CHUNKS * _CHUNK_TOKENS * 8
# A larger batch is no faster on a CPU, and keeps a core from a search for longer.
_BATCH_TOKENS = 256
# Accents and emoji stay under this share of a text's tokens, and a foreign script is far above it.
_MOST_ILLEGIBLE = 0.3


@dataclass(frozen=True)
class Embedded:
    chunks: Floats
    """A unit vector for each chunk."""
    tokens: Floats
    """A unit vector for each token, without the model's own markers."""
    token_ids: tuple[int, ...]
    starts: tuple[int, ...]
    """Where each token starts in the text."""
    legible: bool = True
    """If not, the model does not know its script, and finds all such texts alike."""

    @property
    def whole(self) -> Floats:
        return unit(self.chunks.mean(axis=0))


class Model:
    """Any number of threads may use it. Each call takes one core."""

    def __init__(self, files: ModelFiles) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            files.weights, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(files.tokenizer))
        self._tokenizer.no_padding()  # by default a short query is padded, and six times slower
        self._tokenizer.enable_truncation(_CHUNK_TOKENS, stride=_OVERLAP_TOKENS)

    def embed(
        self, texts: Sequence[str], most_chunks: int = MOST_CHUNKS, infer: Infer | None = None
    ) -> list[Embedded]:
        """`infer` stands in for this model's own, to run each batch when and where it likes."""
        chunked = [self._chunks(text)[:most_chunks] for text in texts]
        states: dict[int, Floats] = {}
        for batch in _batches([chunk for chunks in chunked for chunk in chunks]):
            for chunk, state in zip(batch, (infer or self.infer)(batch), strict=True):
                states[id(chunk)] = state[: len(chunk)]
        return [_pooled(chunks, [states[id(chunk)] for chunk in chunks]) for chunks in chunked]

    def infer(self, batch: Sequence[Encoding]) -> Floats:
        ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, chunk in enumerate(batch):
            ids[row, : len(chunk)], mask[row, : len(chunk)] = chunk.ids, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states: Floats = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        return states

    def _chunks(self, text: str) -> list[Encoding]:
        first = self._tokenizer.encode(text[:_MOST_CHARACTERS])
        return [first, *first.overflowing]


def unit(vectors: Floats) -> Floats:
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return np.asarray(vectors / lengths, np.float32)


def _batches(chunks: Sequence[Encoding]) -> Iterator[list[Encoding]]:
    """Chunks of about one length together, so that little is padding."""
    batch: list[Encoding] = []
    for chunk in sorted(chunks, key=len):
        if batch and (len(batch) + 1) * len(chunk) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(chunk)
    if batch:
        yield batch


def _pooled(chunks: Sequence[Encoding], states: Sequence[Floats]) -> Embedded:
    own = np.array([not marker for chunk in chunks for marker in chunk.special_tokens_mask])
    tokens = list(compress((token for chunk in chunks for token in chunk.tokens), own))
    return Embedded(
        chunks=unit(np.stack([state.mean(axis=0) for state in states])),
        tokens=unit(np.concatenate(states)[own]),
        token_ids=tuple(np.concatenate([chunk.ids for chunk in chunks])[own].tolist()),
        starts=tuple(np.array([at for chunk in chunks for at, _ in chunk.offsets])[own].tolist()),
        legible=sum(map(_is_illegible, tokens)) <= _MOST_ILLEGIBLE * len(tokens),
    )


def _is_illegible(token: str) -> bool:
    """Unknown, or one letter of a foreign word that the vocabulary can only spell out."""
    return token in ("[UNK]", "<unk>") or (token[:-1] == "##" and not token.isascii())
