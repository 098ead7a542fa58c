import pytest

from tests.memories import model_files
from wellworn_services.embedder import matching
from wellworn_services.embedder.model import Model
from wellworn_services.embedder.vectors import MOST_CHUNKS


@pytest.fixture(scope="module")
def model():
    return Model(model_files())


def test_a_text_means_the_same_alone_and_padded_in_a_batch(model):
    texts = ["the build is red", "a much longer sentence about baking sourdough bread at home"]
    [alone], [batched, other] = model.embed(texts[:1]), model.embed(texts)
    assert alone.whole @ batched.whole > 0.98
    assert alone.whole @ other.whole < 0.3
    assert len(batched.tokens) == 4


def test_the_end_of_a_long_text_is_found_through_its_own_chunk(model):
    ending = "The espresso machine leaks water whenever its boiler heats up. " * 10
    long = "Rotate the signing keys every quarter. " * 40 + ending
    text, query = model.embed([long, "coffee maker dripping"])
    assert text.chunks[0] @ query.whole < 0.2
    assert matching.cosines(query.whole, [matching.packed(text)])[0] > 0.4


@pytest.mark.parametrize("text", ["", " ", "\u200b", "🙂", "word " * 20_000, "x" * 50_000])
def test_any_text_is_embedded_in_bounded_space(model, text):
    [embedded] = model.embed([text])
    assert 1 <= len(embedded.chunks) <= MOST_CHUNKS
    stored = matching.packed(embedded)
    assert len(stored.tokens) <= 50_000
    assert 0 <= matching.max_sims(embedded, [(0, 4, 1.0)], [stored])[0] <= 1.05


def test_max_sim_follows_the_words_that_count(model):
    query, *texts = model.embed(["redis timeout", "redis is running", "the timeout is short"])
    stored = [matching.packed(each) for each in texts]
    redis, timeout = (
        matching.max_sims(query, [(0, 5, weight), (6, 13, 1 - weight)], stored) for weight in (1, 0)
    )
    assert redis[0] > redis[1]
    assert timeout[1] > timeout[0]
