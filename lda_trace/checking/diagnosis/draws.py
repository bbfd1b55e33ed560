"""Check a log's new topics: each against its u, and all together by the draw test.

The draw test compares the correct distribution p with many alternatives q, each a wrong way of
drawing. For each alternative it multiplies, over the steps, the likelihood ratios
q(drawn topic) / p(drawn topic). An alternative may use the earlier draws, but not the current one.
For a correct sampler each ratio then has a mean of at most 1, so by Ville's inequality the
probability that the product ever reaches 1 / a is at most a, however long the log is.

For example, let p = [0.5, 0.5] at every step, and let the alternative be "the old topic is kept".
Each step that keeps its old topic has the ratio 1 / 0.5 = 2, and 22 such steps in a row give
2²² = 4.2 million, which a correct sampler reaches less than once in 4 million logs.

A single counterexample would make that product 0, so each q is first mixed with p. The test
statistic is the sum over the alternatives of their best mixture's product, divided by the number
of mixtures, which accounts for trying many of them.
"""

from collections.abc import Iterator
from math import log

import numpy as np
from numpy.typing import NDArray

from lda_trace import sampler
from lda_trace.checking import CheckOptions
from lda_trace.checking.answers.precision import FLOAT_NOISE
from lda_trace.checking.comparison import get_expected_topic, is_draw_consistent
from lda_trace.checking.diagnosis.result import Diagnosis, DrawMismatch, DrawTestResult
from lda_trace.checking.mistakes.catalog import ARGMAX, IGNORES_WEIGHTS, NO_SUCH_TOPIC
from lda_trace.model.draws import DrawMethod, UniformStream
from lda_trace.sampler import Counts

_MAX_TESTED_DRAWS = 50_000
# For each of `argmax` and `ignores-weights`. With the test for skipped tokens, the total rate is
# below 1e-6.
_FALSE_POSITIVE_RATE = 3e-7
_LOG_PROOF_THRESHOLD = -log(_FALSE_POSITIVE_RATE)
_LOG_SUSPICION_THRESHOLD = log(20)
# The fractions of the draws that an alternative is assumed to decide. Shape (mixtures, 1).
_MIXTURE_WEIGHTS = np.array([[0.99], [0.5], [0.1]])
_MIN_PROBABILITY = 1e-300  # avoids division by zero
_UNKNOWN_TOPIC = -1

type StepMatrix = NDArray[np.float64]  # shape (steps, topics)
type TopicVector = NDArray[np.int64]  # shape (steps,), with topics from 0
type _Alternative = tuple[str, StepMatrix]  # a description for the user, and q on any scale


def check_draws(diagnosis: Diagnosis, options: CheckOptions) -> None:
    """Check the new topics, and record the results in `diagnosis`."""
    problem = diagnosis.sampler_log.problem
    assumptions = diagnosis.correct_match.assumptions
    follows_problem = assumptions.is_fully_specified and not assumptions.first_record_index
    diagnosis.are_draws_compared = options.same_draws or (
        follows_problem and problem.draw.method != DrawMethod.SAMPLE
    )
    _check_individual_draws(diagnosis, options)

    diagnosis.invalid_topic_index = diagnosis.find_invalid_topic()
    if diagnosis.invalid_topic_index is not None:
        diagnosis.loop_and_draw_mistakes.append(NO_SUCH_TOPIC)
        return

    draw_test = _run_draw_test_on_log(diagnosis)
    diagnosis.draw_test = draw_test
    if not draw_test or _matches_nonrandom_method(diagnosis, draw_test):
        return
    if draw_test.proves_argmax:
        diagnosis.loop_and_draw_mistakes.append(ARGMAX)
    elif draw_test.bias_description:
        symptom = f"{IGNORES_WEIGHTS.symptom} {draw_test.bias_description}"
        diagnosis.loop_and_draw_mistakes.append(IGNORES_WEIGHTS._replace(symptom=symptom))


def _check_individual_draws(diagnosis: Diagnosis, options: CheckOptions) -> None:
    """Compare each new topic with the record's u and with the problem's draw, until one fails."""
    problem = diagnosis.sampler_log.problem
    match = diagnosis.correct_match
    draw = problem.draw
    uniforms = UniformStream(draw, problem.seed)
    for record_index, step in enumerate(match.path, match.assumptions.first_record_index):
        record = diagnosis.records[record_index]
        step_index = problem.steps_done + record_index
        has_problem_draw = not draw.list_length or step_index < draw.list_length
        should_compare = (
            diagnosis.are_draws_compared and has_problem_draw and not diagnosis.draw_mismatch
        )
        if record.new_topic not in range(problem.topics) or not (record.u or should_compare):
            continue
        weights = sampler.compute_weights(step.actual_counts, problem.float_priors)
        if not is_draw_consistent(record, weights):
            diagnosis.wrong_draw = DrawMismatch(record_index)
            return
        if not should_compare:
            continue

        u = uniforms.get_exact_uniform(step_index)
        expected_topic = get_expected_topic(
            problem, step_index, u, step.actual_counts, record, options
        )
        if expected_topic != record.new_topic:
            diagnosis.draw_mismatch = DrawMismatch(record_index, expected_topic)
            # Manual work must use the u that the problem lists, unless it states its own.
            must_use_listed_u = (
                draw.uniforms and diagnosis.sampler_log.is_manual_work and not record.u
            )
            if options.same_draws or must_use_listed_u:
                diagnosis.wrong_draw = diagnosis.draw_mismatch
                return


def _matches_nonrandom_method(diagnosis: Diagnosis, draw_test: DrawTestResult) -> bool:
    """Return whether the problem asks for argmax or lists its draws, and the log complies."""
    if diagnosis.sampler_log.problem.draw.method == DrawMethod.SAMPLE:
        return False
    if diagnosis.are_draws_compared:
        return not diagnosis.draw_mismatch
    return draw_test.is_always_argmax


def _run_draw_test_on_log(diagnosis: Diagnosis) -> DrawTestResult | None:
    """Test the draws against the exact weights, or against the logged weights if those are wrong.

    Returns None if no record has both a drawn topic and positive, finite weights.
    """
    records = diagnosis.records[:_MAX_TESTED_DRAWS]
    logged_weights = np.array([record.numbers.values for record in records])
    new_topics = np.array(
        [
            _UNKNOWN_TOPIC if record.new_topic is None or record.is_chosen else record.new_topic
            for record in records
        ]
    )
    weights = logged_weights.copy()
    old_topics = np.full(len(records), _UNKNOWN_TOPIC)

    match = diagnosis.correct_match
    first_index = match.assumptions.first_record_index
    steps = match.path[: len(records) - first_index]
    if steps and not diagnosis.mismatch:
        # With counts of shape (topics, steps), one call computes the weights of all steps.
        counts = Counts(*np.array([step.actual_counts for step in steps]).transpose(1, 2, 0))
        weights[first_index:] = np.transpose(sampler.compute_weights(counts, match.variant.priors))
        old_topics[first_index:] = [max(step.old_topic, _UNKNOWN_TOPIC) for step in steps]

    is_testable = (new_topics >= 0) & (weights > 0).all(axis=1) & np.isfinite(weights).all(axis=1)
    if not is_testable.any():
        return None
    return run_draw_test(
        weights[is_testable],
        logged_weights[is_testable].clip(0),
        old_topics[is_testable],
        new_topics[is_testable],
    )


def run_draw_test(
    weights: StepMatrix,
    logged_weights: StepMatrix,
    old_topics: TopicVector,
    new_topics: TopicVector,
) -> DrawTestResult:
    """Test whether `new_topics` were drawn in proportion to `weights`.

    Args:
        weights: The positive weights that the draws should follow, on any scale.
        logged_weights: The weights on the scale that the user's sampler has them.
        old_topics: Each token's topic before its step, or -1 if that is unknown.
        new_topics: The topics that were drawn.
    """
    step_count, topic_count = weights.shape
    steps = np.arange(step_count)
    p = weights / weights.sum(axis=1, keepdims=True)
    p_drawn = np.maximum(p[steps, new_topics], _MIN_PROBABILITY)

    is_argmax = p >= p.max(axis=1, keepdims=True) * (1 - FLOAT_NOISE)
    is_always_argmax = bool(is_argmax[steps, new_topics].all())
    log_probability_of_argmax = np.log((p * is_argmax).sum(axis=1)).sum()

    old_one_hot = np.eye(topic_count + 1)[old_topics, :-1]  # all zero for an unknown topic
    new_one_hot = np.eye(topic_count)[new_topics]
    log_ratio_sums = np.full(step_count, -np.inf)  # over the alternatives, after each step
    peaks = []  # each alternative's highest log ratio, with its description
    for description, q in _iter_alternatives(p, logged_weights, old_one_hot, new_one_hot):
        ratios = q[steps, new_topics] / np.maximum(q.sum(axis=1), _MIN_PROBABILITY) / p_drawn
        mixed_ratios = ratios * _MIXTURE_WEIGHTS + 1 - _MIXTURE_WEIGHTS
        log_ratios = np.log(mixed_ratios).cumsum(axis=1)  # shape (mixtures, steps)
        log_ratio_sums = np.logaddexp(log_ratio_sums, log_ratios.max(axis=0))
        peaks.append((log_ratios.max(initial=0), description))
    log_test_statistic = log_ratio_sums - log(len(peaks) * len(_MIXTURE_WEIGHTS))

    bias_description = None
    if log_test_statistic.max() >= _LOG_PROOF_THRESHOLD:
        _, bias_description = max(peaks)
    return DrawTestResult(
        actual_counts=np.bincount(new_topics, minlength=topic_count).tolist(),
        expected_counts=p.sum(axis=0).tolist(),
        is_always_argmax=is_always_argmax,
        proves_argmax=is_always_argmax and -log_probability_of_argmax >= _LOG_PROOF_THRESHOLD,
        bias_description=bias_description,
        is_suspicious=log_test_statistic[-1] >= _LOG_SUSPICION_THRESHOLD,
        proves_weights_followed=np.log(p_drawn * topic_count).sum() >= _LOG_PROOF_THRESHOLD,
    )


def _iter_alternatives(
    p: StepMatrix, logged_weights: StepMatrix, old_one_hot: StepMatrix, new_one_hot: StepMatrix
) -> Iterator[_Alternative]:
    """Yield each wrong way of drawing. A one-hot matrix has a 1 at each step's topic."""
    yield from _iter_bias_alternatives(p, new_one_hot)
    yield "The new topic is too often the old one.", old_one_hot
    yield from _iter_index_alternatives(p)

    # A loop that finds no topic falls back to the first topic, the last one or the old one.
    first_one_hot, last_one_hot = np.eye(p.shape[1])[[0, -1]]
    for description, q in _iter_loop_alternatives(p, logged_weights):
        fallback_probability = np.maximum(1 - q.sum(axis=1, keepdims=True), 0)
        for fallback in first_one_hot, last_one_hot, old_one_hot:
            yield description, q + fallback_probability * fallback

    # A constant u lies in one tenth of [0, 1], so only topics that overlap it can be drawn.
    interval_ends = p.cumsum(axis=1)
    for tenth in range(10):
        low, high = tenth / 10, (tenth + 1) / 10
        overlap = interval_ends.clip(low, high) - (interval_ends - p).clip(low, high)
        yield "u seems to be the same at every step.", overlap


def _iter_bias_alternatives(p: StepMatrix, new_one_hot: StepMatrix) -> Iterator[_Alternative]:
    """Yield alternatives that favor some topics, or some ranks of probability.

    Those that are estimated from the earlier draws also detect a bias that is not listed here.
    """

    def count_earlier_draws(amounts: StepMatrix) -> StepMatrix:
        """Return the sum of `amounts` over the steps before each step, smoothed by 0.5."""
        return np.asarray(amounts.cumsum(axis=0) - amounts + 0.5)

    topic_counts = count_earlier_draws(new_one_hot)
    yield (
        "Some topics come too often, and others too seldom.",
        p * topic_counts / count_earlier_draws(p),
    )

    rank_description = "Heavy topics come too often, or too seldom."
    topics_by_rank = p.argsort(axis=1)
    p_by_rank = np.take_along_axis(p, topics_by_rank, axis=1)
    rank_counts = count_earlier_draws(np.take_along_axis(new_one_hot, topics_by_rank, axis=1))
    q_by_rank = p_by_rank * rank_counts / count_earlier_draws(p_by_rank)
    yield rank_description, np.take_along_axis(q_by_rank, topics_by_rank.argsort(axis=1), axis=1)
    for exponent in 0.5, 1.5, 3:
        yield rank_description, p**exponent

    yield "The topics seem to be drawn with no regard to the weights.", topic_counts


def _iter_index_alternatives(p: StepMatrix) -> Iterator[_Alternative]:
    """Yield alternatives that draw correctly, but return a reversed or off-by-one index."""
    yield "The topics seem to be in the reverse order.", p[:, ::-1]
    first_one_hot, last_one_hot = np.eye(p.shape[1])[[0, -1]]
    for direction, shift, wrap_target in ("after", 1, first_one_hot), ("before", -1, last_one_hot):
        description = f"The new topic seems to be the one {direction} that which was drawn."
        # An index past the end either wraps around, or is clamped to that end.
        wrapping = np.roll(p, shift, axis=1)
        overflow = wrapping * wrap_target
        yield description, wrapping
        yield description, wrapping - overflow + overflow[:, ::-1]


def _iter_loop_alternatives(p: StepMatrix, logged_weights: StepMatrix) -> Iterator[_Alternative]:
    """Yield mistakes in the loop that compares u with the running sums.

    Each row of q sums to the probability that the loop finds a topic, which can be below 1.
    """
    unscaled = np.diff(np.minimum(logged_weights.cumsum(axis=1), 1), prepend=0)
    yield "u seems not to be multiplied by the total of the weights.", unscaled

    for weights in p, np.minimum(logged_weights, 1):
        q = np.diff(np.maximum.accumulate(weights, axis=1), prepend=0)
        yield "u seems to be set against each weight, not against their running sum.", q

    for thresholds in p, p.cumsum(axis=1):
        # The probability that no earlier topic was accepted.
        reach_probability = np.cumprod(np.c_[np.ones(len(p)), 1 - thresholds[:, :-1]], axis=1)
        yield "A new u seems to be drawn for each topic.", thresholds * reach_probability.clip(0)
