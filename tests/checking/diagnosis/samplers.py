"""Samplers as students write them: a correct one, and one for each common mistake.

They follow the problem's assignments and token order, and share no code with the package.
"""

import random
from collections import Counter
from typing import NamedTuple

WEIGHT_BUGS = [
    *("not-removed", "not-removed-doc", "not-removed-word", "not-removed-total"),
    *("k-for-v", "bare-beta", "bare-v", "tokens-for-v", "no-word-denominator", "old-topic-total"),
    *("priors-swapped", "alpha-as-sum", "stale-counts"),
]


class SimulatedStep(NamedTuple):
    """One step. Each list has a (document factor, word factor) pair for each topic."""

    actual_factors: list
    expected_factors: list  # those of a correct sampler in the same state
    u: float
    new_topic: int  # from 1


def generate_problem_keys(seed):
    """Return the keys of a small random problem with given assignments."""
    rng = random.Random(seed)
    topics = rng.randint(2, 5)
    documents = [rng.choices("abcdefg", k=rng.randint(1, 6)) for _ in range(rng.randint(2, 4))]
    return {
        "documents": documents,
        "topics": topics,
        "alpha": rng.choice([0.05, 0.1, 0.5, 1, 2.5]),
        "beta": rng.choice([0.01, 0.1, 0.3, 1, 2]),
        "assignments": [[rng.randint(1, topics) for _ in words] for words in documents],
    }


def compute_factors(problem_keys, tokens, z, token_index, bug):
    """Return the document factor and the word factor of each topic, for one token."""
    K, alpha, beta = problem_keys["topics"], problem_keys["alpha"], problem_keys["beta"]
    V = len({word for _, word in tokens})
    document, word = tokens[token_index]
    if bug == "priors-swapped":
        alpha, beta = beta, alpha
    if bug == "alpha-as-sum":
        alpha /= K

    def count_topics(bug_suffix, is_counted):
        includes_token = bug in ("not-removed", f"not-removed-{bug_suffix}")
        return Counter(
            z[index]
            for index, token in enumerate(tokens)
            if is_counted(token) and (index != token_index or includes_token)
        )

    n_dk = count_topics("doc", lambda token: token[0] == document)
    n_kw = count_topics("word", lambda token: token[1] == word)
    n_k = count_topics("total", lambda token: True)
    wrong_v_beta = {
        "k-for-v": K * beta,
        "bare-beta": beta,
        "bare-v": V,
        "tokens-for-v": len(z) * beta,
    }
    factors = []
    for k in range(K):
        total = n_k[z[token_index] if bug == "old-topic-total" else k]
        denominator = 1 if bug == "no-word-denominator" else total + wrong_v_beta.get(bug, V * beta)
        document_factor = (n_dk[k] + alpha) / (n_dk.total() + K * alpha)
        factors.append((document_factor, (n_kw[k] + beta) / denominator))
    return factors


def draw_topic(weights, u, bug):
    """Return the new topic, from 0."""
    topics = range(len(weights))
    if bug == "argmax":
        return weights.index(max(weights))
    if bug == "ignores-weights":
        return int(u * len(weights))
    if bug == "unscaled-u":
        return next((k for k in topics if sum(weights[: k + 1]) > u), topics[-1])
    topic = next(k for k in topics if sum(weights[: k + 1]) > u * sum(weights))
    return (topic + 1) % len(weights) if bug == "one-off" else topic


def run_sampler(problem_keys, bug=None, sweeps=2, seed=0):
    """Yield a SimulatedStep for each step."""
    rng = random.Random(seed)
    documents = problem_keys["documents"]
    tokens = [(document, word) for document, words in enumerate(documents) for word in words]
    initial_z = [topic - 1 for row in problem_keys["assignments"] for topic in row]
    z = list(initial_z)
    for token_index in list(range(len(z))) * sweeps:
        counted_z = initial_z if bug == "stale-counts" else z
        actual_factors = compute_factors(problem_keys, tokens, counted_z, token_index, bug)
        expected_factors = compute_factors(problem_keys, tokens, z, token_index, None)
        u = rng.random()
        z[token_index] = draw_topic(compute_weights(actual_factors), u, bug)
        yield SimulatedStep(actual_factors, expected_factors, u, z[token_index] + 1)


def normalize_weights(weights):
    return [weight / sum(weights) for weight in weights]


def compute_weights(factors):
    return [document_factor * word_factor for document_factor, word_factor in factors]


def compute_probabilities(factors):
    return normalize_weights(compute_weights(factors))


def generate_records(problem_keys, bug=None, decimal_places=None, **options):
    """Return a record with the probabilities and the new topic for each step of `run_sampler`."""

    def format_number(number):
        return f"{number:.17f}" if decimal_places is None else round(number, decimal_places)

    return [
        {
            "probabilities": list(map(format_number, compute_probabilities(step.actual_factors))),
            "new_topic": step.new_topic,
        }
        for step in run_sampler(problem_keys, bug, **options)
    ]
