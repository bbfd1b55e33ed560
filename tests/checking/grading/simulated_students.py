"""Simulated students, who solve a worksheet with their own arithmetic, rounding and errors."""

import random
import re
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate
from math import floor
from typing import NamedTuple

import yaml

from lda_trace import load, trace

# Mistakes that affect every question, under the names that `check` reports.
SYSTEMATIC_ERRORS = "not-removed", "k-for-v", "bare-beta", "no-word-denominator", "stale-counts"
# Errors at one random question. "unfinished" also omits all later questions.
WRONG_ANSWER_ERRORS = "miscount", "swapped digits", "wrong draw"
SINGLE_QUESTION_ERRORS = *WRONG_ANSWER_ERRORS, "skipped question"
ALL_ERRORS = *SYSTEMATIC_ERRORS, *SINGLE_QUESTION_ERRORS, "unfinished"


def make_decimal_rounder(decimal_places):
    scale = 10**decimal_places
    return lambda value: Fraction(floor(value * scale + Fraction(1, 2)), scale)


def make_significant_rounder(significant_digits):
    return lambda value: Fraction(f"{float(value):.{significant_digits}g}")


def keep_exact(value):
    return value


def truncate_to_4_decimals(value):
    return Fraction(floor(value * 10**4), 10**4)


class CalculationMethod(NamedTuple):
    """How a student rounds each kind of number, and which lists they submit."""

    round_factor: Callable
    round_weight: Callable
    round_probability: Callable
    submitted_keys: tuple = ("weights", "probabilities")
    has_document_denominator: bool = True


DECIMALS_2, DECIMALS_3, DECIMALS_4 = map(make_decimal_rounder, (2, 3, 4))
SIGNIFICANT_2, SIGNIFICANT_3 = map(make_significant_rounder, (2, 3))
CALCULATION_METHODS = [
    CalculationMethod(keep_exact, keep_exact, keep_exact),
    CalculationMethod(keep_exact, DECIMALS_3, DECIMALS_3),
    CalculationMethod(DECIMALS_3, DECIMALS_3, DECIMALS_3),
    CalculationMethod(DECIMALS_3, DECIMALS_3, DECIMALS_3, ("weights",)),
    CalculationMethod(DECIMALS_3, DECIMALS_3, DECIMALS_3, ("probabilities",)),
    CalculationMethod(DECIMALS_3, DECIMALS_4, DECIMALS_2),
    CalculationMethod(DECIMALS_3, DECIMALS_4, DECIMALS_3, ("probabilities",)),
    CalculationMethod(DECIMALS_4, DECIMALS_4, DECIMALS_3, has_document_denominator=False),
    CalculationMethod(SIGNIFICANT_2, SIGNIFICANT_2, DECIMALS_2),
    CalculationMethod(SIGNIFICANT_3, SIGNIFICANT_3, SIGNIFICANT_3, ("probabilities",)),
    CalculationMethod(keep_exact, truncate_to_4_decimals, DECIMALS_3, ("weights",)),
]


def count_topics(tokens, z, token_index, *, includes_token):
    """Return n_dk, n_kw and n_k for one of `tokens`, which are (document index, word) pairs."""
    document, word = tokens[token_index]
    n_dk, n_kw, n_k = Counter(), Counter(), Counter()
    for index, ((other_document, other_word), k) in enumerate(zip(tokens, z, strict=True)):
        if index == token_index and not includes_token:
            continue
        n_k[k] += 1
        if other_document == document:
            n_dk[k] += 1
        if other_word == word:
            n_kw[k] += 1
    return n_dk, n_kw, n_k


def compute_weights(problem, counts, method, error):
    """Return the weights, rounded by `method`, and with `error` if it is one in the formula."""
    n_dk, n_kw, n_k = counts
    alpha, beta = problem.alpha[0], problem.beta
    wrong_multipliers = {"k-for-v": problem.topics, "bare-beta": 1}
    v_beta = wrong_multipliers.get(error, len(problem.vocabulary)) * beta
    document_denominator = 1
    if method.has_document_denominator:
        document_denominator = n_dk.total() + problem.topics * alpha
    weights = []
    for k in range(problem.topics):
        word_denominator = 1 if error == "no-word-denominator" else n_k[k] + v_beta
        document_factor = method.round_factor((n_dk[k] + alpha) / document_denominator)
        word_factor = method.round_factor((n_kw[k] + beta) / word_denominator)
        weights.append(method.round_weight(document_factor * word_factor))
    return weights


def draw_topic(probabilities, u, *, is_wrong):
    """Return the topic whose interval contains `u`, or the furthest other topic if `is_wrong`."""
    upper_bounds = list(accumulate(probabilities))
    topics = range(len(probabilities))
    topic = min(sum(bound <= u for bound in upper_bounds), topics[-1])
    if not is_wrong:
        return topic
    other_topics = [k for k in topics if k != topic]
    return max(other_topics, key=lambda k: abs(upper_bounds[k] - probabilities[k] / 2 - u))


def format_number(value, method):
    """Return a fraction for an exact method, and otherwise a decimal with at least two places."""
    if method.round_weight is keep_exact:
        return str(value)
    return f"{float(value):.2f}" if value == round(value, 2) else str(float(value))


def generate_submission(problem_path, seed, method, error=None):
    """Return the YAML of one student's answers to a sweep. `error` is one of `ALL_ERRORS`."""
    problem = load(problem_path, seed=seed, random_start=True)
    rng = random.Random(seed)
    uniforms = re.findall(r"u = (\d\.\d+)", trace(problem, worksheet=True).render("markdown"))
    tokens = [(d, word) for d, words in enumerate(problem.documents) for word in words]
    initial_z = [k - 1 for row in problem.assignments for k in row]
    z = list(initial_z)
    error_index = rng.randrange(1, len(tokens))
    assert len(uniforms) == len(tokens)

    records = [{"type": "start", "seed": seed}]
    for index, u in enumerate(map(Fraction, uniforms)):
        question_error = error if index == error_index else None
        if question_error == "unfinished":
            break
        counted_z = initial_z if error == "stale-counts" else z
        n_dk, n_kw, n_k = count_topics(
            tokens, counted_z, index, includes_token=error == "not-removed"
        )
        if question_error == "miscount":
            n_kw[rng.choice(range(problem.topics))] += 1
        weights = compute_weights(problem, (n_dk, n_kw, n_k), method, error)
        if question_error == "swapped digits":
            weights[weights.index(max(weights))] *= Fraction(24, 42)
        probabilities = [method.round_probability(weight / sum(weights)) for weight in weights]
        z[index] = draw_topic(probabilities, u, is_wrong=question_error == "wrong draw")
        if question_error == "skipped question":
            continue
        record = {"token": problem.labels.format_token(index), "new_topic": z[index] + 1}
        values_by_key = {"weights": weights, "probabilities": probabilities}
        for key in method.submitted_keys:
            record[key] = [format_number(value, method) for value in values_by_key[key]]
        records.append(record)
    return "".join(
        f"- {yaml.dump(record, default_flow_style=True, width=999)}" for record in records
    )


def write_class(problem_path, directory, size=200, first_seed=0):
    """Write `size` submissions, with an error for each odd seed. Return the errors by file name."""
    directory.mkdir()
    rng = random.Random(first_seed)
    errors = {}
    for seed in range(first_seed, first_seed + size):
        file_name = f"student-{seed:04}.yaml"
        errors[file_name] = rng.choice(ALL_ERRORS) if seed % 2 else None
        method = rng.choice(CALCULATION_METHODS)
        submission = generate_submission(problem_path, seed, method, errors[file_name])
        (directory / file_name).write_text(submission)
    return errors
