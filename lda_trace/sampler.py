"""Collapsed Gibbs sampling for latent Dirichlet allocation (LDA): the whole algorithm.

A token is one occurrence of a word, and every token has a topic, z. One step removes a token from
the counts, gives each topic k the weight

    n_dk + α_k     n_kw + β
    ----------  ×  --------
     n_d + Σα      n_k + Vβ

and draws the token's new topic in proportion to the weights. Of the other tokens, n_d are in its
document and n_k have topic k. Of those n_k, n_dk are in its document and n_kw are the same word.
V is the size of the vocabulary. Tokens, documents and topics count from 0.

For example, take the documents "a b" and "a c" with z = [0, 0, 1, 1], and α = β = 1. Without
token 0, the first "a":

    topic   n_dk   n_kw   n_k   weight
      0      1      0      1    2/3 × 1/4 = 1/6
      1      0      1      2    1/3 × 2/5 = 2/15

So the token gets topic 0 with probability 5/9, and topic 1 with probability 4/9.

This file needs only Python. Copy it anywhere, and run it with `python sampler.py`.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from random import Random
from typing import Generic, NamedTuple, TypeVar

# The sampler works with floats, or with fractions for exact results.
# ruff: noqa: UP046, UP047 (Number is declared once here, and not on each function)
Number = TypeVar("Number", float, Fraction)


class Priors(NamedTuple, Generic[Number]):
    """The parameters of the Dirichlet priors, and their sums."""

    alpha: Sequence[Number]  # α_k, one for each topic
    alpha_sum: Number  # Σα
    beta: Number  # β
    v_beta: Number  # Vβ


class SamplerState(NamedTuple):
    """The topic of every token, and the counts that follow from those topics."""

    z: list[int]  # the topic of each token
    docs: list[int]  # the document of each token
    words: list[str]  # the word of each token
    doc_topic: dict[int, list[int]]  # doc_topic[d][k] tokens of document d have topic k
    word_topic: dict[str, list[int]]  # word_topic[w][k] tokens of word w have topic k
    topic_total: list[int]  # topic_total[k] tokens have topic k


class Counts(NamedTuple):
    """The counts that the weights of one token need. Each list has one count for each topic."""

    n_dk: list[int]  # the tokens of its document
    n_kw: list[int]  # the tokens of its word
    n_k: list[int]  # all tokens


def count(documents: list[list[str]], z: list[int], topics: int) -> SamplerState:
    """Count the tokens in each topic, and return the initial state.

    `z` has the initial topic of every token, in reading order. `topics` is the number of topics.
    """
    docs = [d for d, document in enumerate(documents) for _ in document]
    words = [w for document in documents for w in document]
    if len(z) != len(words) or not all(0 <= k < topics for k in z):
        raise ValueError(f"z needs a topic from 0 to {topics - 1} for each of {len(words)} tokens")

    doc_topic = {d: [0] * topics for d in docs}
    word_topic = {w: [0] * topics for w in words}
    topic_total = [0] * topics
    for d, w, k in zip(docs, words, z, strict=True):
        doc_topic[d][k] += 1
        word_topic[w][k] += 1
        topic_total[k] += 1
    return SamplerState(list(z), docs, words, doc_topic, word_topic, topic_total)


def get_token_counts(state: SamplerState, token: int) -> Counts:
    """Return the three lists that count `token`. Changing them changes the state."""
    d = state.docs[token]
    w = state.words[token]
    return Counts(state.doc_topic[d], state.word_topic[w], state.topic_total)


def compute_factors(counts: Counts, priors: Priors[Number]) -> Iterator[tuple[Number, Number]]:
    """Yield, for each topic, how much the document uses it and how much it uses the word."""
    n_dk, n_kw, n_k = counts
    alpha, alpha_sum, beta, v_beta = priors
    n_d = sum(n_dk)
    for k in range(len(n_k)):
        document_factor = (n_dk[k] + alpha[k]) / (n_d + alpha_sum)
        word_factor = (n_kw[k] + beta) / (n_k[k] + v_beta)
        yield document_factor, word_factor


def compute_weights(counts: Counts, priors: Priors[Number]) -> list[Number]:
    """Return a weight for each topic k, proportional to p(z = k | the topics of other tokens)."""
    factors = compute_factors(counts, priors)
    return [document_factor * word_factor for document_factor, word_factor in factors]


def draw(weights: list[Number], u: Number) -> int:
    """Return the first topic whose cumulative weight exceeds u × the total, for 0 ≤ u < 1.

    The weights 1, 2, 1 accumulate to 1, 3, 4. With u = 0.5, the first above 0.5 × 4 is topic 1.
    """
    cumulative_weights = list(accumulate(weights))
    total = cumulative_weights[-1]
    return bisect_right(cumulative_weights, u * total)


def step(
    state: SamplerState, priors: Priors[Number], token: int, choose: Callable[[list[Number]], int]
) -> tuple[Counts, list[Number]]:
    """Give `token` a new topic, and return the counts and the weights that were used.

    `choose` takes the weights and returns a topic. Gibbs sampling calls `draw`, as `sweep` does.
    A lecture may take the most probable topic instead.
    """
    n_dk, n_kw, n_k = get_token_counts(state, token)

    # 1. Remove the token from the counts.
    old_topic = state.z[token]
    n_dk[old_topic] -= 1
    n_kw[old_topic] -= 1
    n_k[old_topic] -= 1

    # 2. Compute the weight of each topic. The counts are copied only so that they can be returned.
    counts = Counts(list(n_dk), list(n_kw), list(n_k))
    weights = compute_weights(counts, priors)

    # 3. Choose the new topic.
    new_topic = choose(weights)
    state.z[token] = new_topic

    # 4. Add the token to the counts of its new topic.
    n_dk[new_topic] += 1
    n_kw[new_topic] += 1
    n_k[new_topic] += 1
    return counts, weights


def sweep(state: SamplerState, priors: Priors[float], random: Callable[[], float]) -> None:
    """Take one step for each token in turn. `random` returns a new u for each step."""
    for token in range(len(state.z)):
        step(state, priors, token, choose=lambda weights: draw(weights, u=random()))


if __name__ == "__main__":
    texts = ["dog cat cat pig", "hamburger dog hamburger", "iron iron pig iron"]
    topics = 3
    alpha = 0.1
    beta = 0.1
    generator = Random(0)  # lda-trace itself takes each u from numpy.random.default_rng(seed)

    documents = [text.split() for text in texts]
    initial_z = [generator.randrange(topics) for document in documents for _ in document]
    state = count(documents, initial_z, topics)
    vocabulary_size = len(state.word_topic)
    priors = Priors([alpha] * topics, topics * alpha, beta, vocabulary_size * beta)

    for _ in range(100):
        sweep(state, priors, generator.random)

    for k in range(topics):
        topic_words = [w for w, z in zip(state.words, state.z, strict=True) if z == k]
        print(f"Topic {k}:", *topic_words)
