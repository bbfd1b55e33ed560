"""Random questions, with correct answers and guesses. Nothing here uses the package's rounding."""

from fractions import Fraction
from itertools import accumulate
from math import floor
from typing import NamedTuple

from lda_trace import Problem, check

# Two significant digits may each be 5% off, which moves a probability by up to 0.025.
PROBABILITY_TOLERANCE = Fraction(25, 1000)


class Question(NamedTuple):
    """A one-token problem, with the exact factors of each topic."""

    problem: Problem
    document_factors: list
    word_factors: list
    document_denominator: Fraction
    u: Fraction

    @property
    def probabilities(self):
        pairs = zip(self.document_factors, self.word_factors, strict=True)
        return normalize_numbers([document * word for document, word in pairs])


def normalize_numbers(numbers):
    return [Fraction(number) / sum(numbers) for number in numbers]


def generate_questions(rng):
    """Return two variants of a one-token question. They differ only in their counts."""
    topic_count = rng.choice([2, 2, 3, 3, 4])
    alpha = Fraction(rng.choice(["0.1", "0.5", "1", "2"]))
    beta = Fraction(rng.choice(["0.01", "0.1", "0.5", "1"]))
    vocabulary_size, max_count, max_total = rng.choice([(5, 2, 8), (20, 9, 60), (500, 40, 2000)])
    u = Fraction(rng.randrange(1, 100), 100)
    variants = []
    for _ in range(2):
        n_dk = [rng.randint(0, min(max_count, 6)) for _ in range(topic_count)]
        n_kw = [rng.randint(0, max_count) for _ in range(topic_count)]
        n_k = [d + w + rng.randint(0, max_total) for d, w in zip(n_dk, n_kw, strict=True)]
        problem = Problem(
            ["word"],
            topic_count,
            alpha=str(alpha),
            beta=str(beta),
            assignments=["?"],
            doc_topic_counts=[n_dk],
            word_topic_counts={"word": n_kw},
            topic_totals=n_k,
            vocabulary_size=vocabulary_size,
            draw={"uniforms": [str(u)]},
        )
        denominator = sum(n_dk) + topic_count * alpha
        document_factors = [(count + alpha) / denominator for count in n_dk]
        word_factors = [
            (w + beta) / (k + vocabulary_size * beta) for w, k in zip(n_kw, n_k, strict=True)
        ]
        variants.append(Question(problem, document_factors, word_factors, denominator, u))
    return variants


def get_score(question, lists, probabilities):
    """Return the score of an answer with these `lists`, and the draw from `probabilities`."""
    passed_bounds = sum(bound <= question.u for bound in accumulate(probabilities))
    record = lists | {"new_topic": min(passed_bounds + 1, len(probabilities))}
    return check(question.problem, [record], sweeps=1, same_draws=True).score


class Rounding(NamedTuple):
    """To `decimal_places`, or to more if fewer than `significant_digits` would remain."""

    decimal_places: int
    significant_digits: int = 0
    truncates: bool = False

    def count_decimal_places(self, value):
        decimal_places = self.decimal_places
        if self.significant_digits:
            min_scaled_value = 10 ** (self.significant_digits - 1)
            while 0 < value * 10**decimal_places < min_scaled_value:
                decimal_places += 1
        return decimal_places

    def round_value(self, value):
        scale = 10 ** self.count_decimal_places(value)
        return Fraction(floor(value * scale + (0 if self.truncates else Fraction(1, 2))), scale)


# The rounding of the factors, the weights and the probabilities. None is no rounding.
ROUNDING_METHODS = [
    (None, None, Rounding(3)),
    (None, None, Rounding(2)),
    (None, None, Rounding(4)),
    (None, Rounding(3), Rounding(3)),
    (None, Rounding(4), Rounding(3)),
    (None, Rounding(4, truncates=True), Rounding(3)),
    (Rounding(3), Rounding(3), Rounding(3)),
    (Rounding(3), Rounding(4), Rounding(2)),
    (Rounding(4), Rounding(4), Rounding(3)),
    (Rounding(4), Rounding(4), Rounding(4)),
    (Rounding(3, 2), Rounding(3, 2), Rounding(3, 2)),
    (Rounding(0, 2), Rounding(0, 2), Rounding(2)),
    (Rounding(0, 3), Rounding(0, 3), Rounding(0, 3)),
]


def format_number(value, rounding, notation):
    """Return `value` as it is typed. A number that is not rounded is always a fraction."""
    if rounding is None or notation == "fraction":
        return f"{value.numerator}/{value.denominator}"
    decimal_places, rounded = rounding.count_decimal_places(value), rounding.round_value(value)
    if notation == "percentage":
        return f"{float(100 * rounded):.{max(decimal_places - 2, 0)}f}%"
    return f"{float(rounded):.{decimal_places}f}"


def parse_number(text):
    return Fraction(text[:-1]) / 100 if text.endswith("%") else Fraction(text)


def generate_correct_answer(question, rng):
    """Return the typed lists and the student's probabilities, or None if nothing can be typed.

    That is so if every weight rounds to zero, or if probabilities alone would be one-hot or uniform
    only through rounding, because such an answer cannot be told from a guess.
    """
    factor_rounding, weight_rounding, probability_rounding = rng.choice(ROUNDING_METHODS)
    scale = rng.choice([1, 1, question.document_denominator])
    products = []
    for document, word in zip(question.document_factors, question.word_factors, strict=True):
        factors = document * scale, word
        if factor_rounding:
            factors = tuple(map(factor_rounding.round_value, factors))
        products.append(factors[0] * factors[1])
    weights = list(map(weight_rounding.round_value, products)) if weight_rounding else products
    if not any(weights):
        return None
    keys = rng.choice([["weights"], ["probabilities"], ["weights", "probabilities"]])
    if keys == ["probabilities"] and weight_rounding and len(set(weights) - {0}) == 1:
        return None

    notations = ["decimal", "percentage"]
    if weight_rounding is None:
        notations.append("fraction")
    notations = rng.choice([["decimal"], notations])
    lists = {
        "weights": [format_number(product, weight_rounding, "decimal") for product in products],
        "probabilities": [
            format_number(probability, probability_rounding, rng.choice(notations))
            for probability in normalize_numbers(weights)
        ],
    }
    probabilities = normalize_numbers(weights)
    if "probabilities" in keys:
        probabilities = [parse_number(text) for text in lists["probabilities"]]
    return {key: lists[key] for key in keys}, probabilities


def generate_guesses(question, other_variant, rng):
    """Yield the kind, the key and the typed numbers of answers that do not use the formula."""
    probabilities = question.probabilities
    topics = range(len(probabilities))
    key = rng.choice(["weights", "probabilities"])
    decimal_places = rng.randint(0, 3)

    most_probable = probabilities.index(max(probabilities))
    total = rng.choice([1, 100])
    yield "one-hot", key, [f"{total * (k == most_probable):.{decimal_places}f}" for k in topics]

    if key == "weights":
        value = rng.choice(["1", "1.0", "0.1", "0.10", "10", "25", "0.33", "0.500"])
    else:
        value = f"{1 / len(topics):.{max(decimal_places, 2)}f}"
    yield "uniform", key, [value for _ in topics]

    yield "small integers", "weights", [str(rng.randint(1, 5)) for _ in topics]

    random_numbers = normalize_numbers([rng.randint(1, 1000) for _ in topics])
    yield (
        "random",
        key,
        [f"{float(number):.{max(decimal_places, 1)}f}" for number in random_numbers],
    )

    yield "copied", key, [f"{float(number):.3f}" for number in other_variant.probabilities]


def get_probability_error(question, texts):
    """Return the largest difference between a probability and the one that `texts` imply."""
    implied = normalize_numbers([Fraction(text) for text in texts])
    return max(abs(a - b) for a, b in zip(implied, question.probabilities, strict=True))
