"""Random problems, and logs of a sampler on them. No code is shared with the package.

The sampler is correct unless a bug is given. It keeps no count tables: each step recounts `z`.
"""

import json
import random
from dataclasses import dataclass

STARTS = "given", "random", "empty"
ORDERS = "document", "matrix", "permuted", "shuffled", "random scan"
ROUND_PRIORS = (1, 1), (0.5, 0.1), (0.1, 0.01), (2, 0.5)
IRREGULAR_PRIORS = (0.613, 0.271), (0.137, 0.0419), (1.73, 0.89)
BUGS = (
    *("not-removed", "not-removed-total", "k-for-v", "no-word-denominator"),
    *("stale-counts", "z-by-word", "factors-added", "wrong-document"),
)


def normalize_weights(weights):
    return [weight / sum(weights) for weight in weights]


def format_json(weights, topic):
    return json.dumps({"weights": weights, "new_topic": topic})


def round_probabilities(weights):
    return [round(probability, 3) for probability in normalize_weights(weights)]


FORMATS = {
    "printed": lambda weights, topic: f"{normalize_weights(weights)} {topic}",
    "printed %g": lambda weights, topic: " ".join(f"{n:g}" for n in [*weights, topic + 1]),
    "printed %.3f": lambda weights, topic: " ".join([*(f"{w:.3f}" for w in weights), str(topic)]),
    "json": format_json,
    "rounded json": lambda weights, topic: format_json(round_probabilities(weights), topic + 1),
}


@dataclass
class Case:
    seed: int
    documents: list
    topic_count: int
    alpha: float
    beta: float
    assignments: list  # from 0, for each document
    has_assignments: bool  # whether the problem states them
    start: str
    order: str
    log_format: str
    step_count: int

    def build_problem_keys(self):
        keys = {"documents": self.documents, "topics": self.topic_count}
        keys |= {"alpha": self.alpha, "beta": self.beta}
        if self.has_assignments:
            keys["assignments"] = [[topic + 1 for topic in row] for row in self.assignments]
        return keys


def generate_case(seed):
    rng = random.Random(seed)
    topic_count = rng.choice([2, 2, 3, 3, 4])
    documents = [rng.choices("abcdef", k=rng.randint(2, 5)) for _ in range(rng.randint(2, 4))]
    token_count = sum(map(len, documents))
    start = rng.choice(STARTS)
    alpha, beta = rng.choice(rng.choice([ROUND_PRIORS, IRREGULAR_PRIORS]))
    step_counts = [1, 2, rng.randint(3, token_count), token_count]
    step_counts += [rng.randint(token_count, 2 * token_count), 3 * token_count, 8 * token_count]
    return Case(
        seed=seed,
        documents=documents,
        topic_count=topic_count,
        alpha=alpha,
        beta=beta,
        assignments=[[rng.randrange(topic_count) for _ in words] for words in documents],
        has_assignments=start == "given" or rng.random() < 0.5,
        start=start,
        order=rng.choice(ORDERS),
        log_format=rng.choice(["printed", "json", *FORMATS]),
        step_count=rng.choice(step_counts),
    )


def generate_token_indexes(tokens, order, rng):
    indexes = list(range(len(tokens)))
    if order == "matrix":
        indexes.sort(key=tokens.__getitem__)
    if order == "permuted":
        rng.shuffle(indexes)
    while True:
        if order == "shuffled":
            rng.shuffle(indexes)
        if order == "random scan":
            indexes = [rng.randrange(len(tokens)) for _ in tokens]
        yield from indexes


def compute_weights(case, tokens, z, token_index, bug):
    document, word = tokens[token_index]
    if bug == "wrong-document":
        document = 0
    vocabulary_size = len({other_word for _, other_word in tokens})
    if bug == "k-for-v":
        vocabulary_size = case.topic_count
    weights = []
    for topic in range(case.topic_count):
        members = [
            tokens[index]
            for index in range(len(tokens))
            if z[index] == topic and (index != token_index or bug == "not-removed")
        ]
        total = len(members)
        if bug == "not-removed-total":
            total = z.count(topic)
        document_factor = [member[0] for member in members].count(document) + case.alpha
        word_factor = [member[1] for member in members].count(word) + case.beta
        if bug != "no-word-denominator":
            word_factor /= total + vocabulary_size * case.beta
        if bug == "factors-added":
            weights.append(document_factor + word_factor)
        else:
            weights.append(document_factor * word_factor)
    return weights


def generate_log(case, bug=None):
    """Return the log's text, and whether `bug` changed any probability by more than 1%."""
    rng = random.Random(f"sampler {case.seed}")
    tokens = [(index, word) for index, words in enumerate(case.documents) for word in words]
    z = [topic for row in case.assignments for topic in row]
    if case.start == "random":
        z = [rng.randrange(case.topic_count) for _ in tokens]
    if case.start == "empty":
        z = [None] * len(tokens)
    initial_z, correct_z, last_draws = list(z), list(z), {}
    lines, has_effect = [], False
    token_indexes = generate_token_indexes(tokens, case.order, rng)
    for _ in range(case.step_count):
        index = next(token_indexes)
        if bug == "z-by-word" and tokens[index] in last_draws and z[index] is not None:
            # The token that is removed is the one of this word that was drawn last.
            previous_index = last_draws[tokens[index]]
            z[index], z[previous_index] = z[previous_index], z[index]
        weights = compute_weights(
            case, tokens, initial_z if bug == "stale-counts" else z, index, bug
        )
        expected = normalize_weights(compute_weights(case, tokens, correct_z, index, None))
        for actual, probability in zip(normalize_weights(weights), expected, strict=True):
            has_effect |= abs(actual - probability) > 0.01
        z[index] = correct_z[index] = rng.choices(range(case.topic_count), weights)[0]
        last_draws[tokens[index]] = index
        lines.append(FORMATS[case.log_format](weights, z[index]))
    return "\n".join(lines) + "\n", has_effect
