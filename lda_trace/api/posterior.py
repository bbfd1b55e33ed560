"""`posterior`: compute the exact distribution that the sampler should converge to."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from lda_trace import limits
from lda_trace.api.load import PathName, resolve_problem
from lda_trace.api.results import Result, make_report_builder
from lda_trace.errors import InputError
from lda_trace.model.draws import DrawMethod
from lda_trace.model.posterior import compute_exact_posterior, estimate_posterior
from lda_trace.model.problem import Problem
from lda_trace.readers.run_options import warn_unused_draw_options
from lda_trace.readers.values import parse_integer
from lda_trace.render.json_lines import encode_record
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.posterior import build_posterior_sections
from lda_trace.text_utils import pluralize_count


@dataclass(frozen=True)
class Posterior(Result):
    """The exact posterior p(z | w). The attributes are the keys of its JSON.

    Attributes:
        states: The number of possible assignments z.
        log_evidence: log p(w), or None if the problem does not list every token.
        together: The probability that two tokens have the same topic, with shape (tokens, tokens).
        groupings: The most probable partitions of the tokens, each as a dict with `assignments`
            and `probability`.
        together_sampled: The sampler's estimate of `together`, or None without `sweeps`.
    """

    states: int
    log_evidence: float | None
    together: list[list[float]] = field(repr=False)
    groupings: list[dict[str, Any]] = field(repr=False)
    together_sampled: list[list[float]] | None = field(repr=False)

    def _encode_json_lines(self) -> list[str]:
        record = asdict(self)
        if not self.together_sampled:
            del record["together_sampled"]
        return [encode_record(record)]


def posterior(
    problem: Problem | PathName,
    *,
    sweeps: int | None = None,
    draw: str | None = None,
    digits: int | None = None,
    on_progress: Callable[[int, int], None] = lambda sweeps_done, sweep_count: None,
    **overrides: Any,
) -> Posterior:
    """Compute the exact posterior of a tiny problem, by enumerating every assignment.

    Args:
        problem: A `Problem`, or a path for `load`.
        sweeps: Also estimate the posterior from this many sweeps of the sampler.
        draw: How that sampler draws: "sample" (the default, whatever the problem's own `draw` is)
            or "argmax".
        digits: The number of decimal places in the rendered text. The default is 3.
        on_progress: Called during sampling with the sweeps done and the total number of sweeps.
        **overrides: Keys that replace those of the problem, such as `seed`. With a path, any
            keyword of `load`.

    Returns:
        The exact posterior, with the estimate if `sweeps` is given.

    Raises:
        InputError: An argument is invalid, the problem has too many assignments to enumerate, its
            count tables are partial, or its sweeps do not visit every token.
    """
    problem = resolve_problem(problem, overrides | {"draw": draw or DrawMethod.SAMPLE.value})
    formatter = NumberFormatter.from_options(digits)
    sweep_count = parse_integer(sweeps or 0, ("--sweeps",), 0, limits.MAX_STEPS)
    if problem.draw.list_length:
        raise InputError("draw is a list, which posterior cannot use. Use sample or argmax.")
    _check_posterior_defined(problem)
    _check_state_count(problem)
    warn_unused_draw_options(problem, sweep_count, draw, overrides.get("seed"))

    exact = compute_exact_posterior(problem)
    estimate = estimate_posterior(problem, exact, sweep_count, on_progress) if sweep_count else None
    groupings = [
        {"assignments": list(problem.labels.iter_assignment_rows(z)), "probability": probability}
        for z, probability in zip(exact.top_groupings, exact.grouping_probabilities, strict=True)
    ]
    result = Posterior(
        states=exact.state_count,
        log_evidence=exact.log_evidence,
        together=exact.together.tolist(),
        groupings=groupings,
        together_sampled=estimate.together.tolist() if estimate else None,
    )
    sections = build_posterior_sections(problem, exact, estimate, formatter)
    return result.attach_report(make_report_builder(problem, sections))


def _check_posterior_defined(problem: Problem) -> None:
    """Raise InputError unless `problem` gives all the counts and resamples every token."""
    if problem.background_counts and problem.background_counts.is_partial:
        raise InputError(
            "The posterior cannot be computed, because the count tables cover only a part of the "
            "corpus. List every token of the documents, and every word of word_topic_counts."
        )
    if not problem.is_every_token_visited:
        raise InputError(
            "The posterior covers all tokens, but a sweep of this problem visits only some. "
            "Add --visit all."
        )


def _check_state_count(problem: Problem) -> None:
    """Raise InputError if `problem` has too many tokens to enumerate its assignments."""
    max_token_count = max(
        token_count
        for token_count in range(limits.MAX_POSTERIOR_TOKENS + 1)
        if problem.topics**token_count <= limits.MAX_POSTERIOR_STATES
    )
    if len(problem.corpus) > max_token_count:
        raise InputError(
            f"The problem has {pluralize_count(len(problem.corpus), 'token')} in "
            f"{pluralize_count(problem.topics, 'topic')}; the maximum is "
            f"{limits.MAX_POSTERIOR_STATES:,} states and {limits.MAX_POSTERIOR_TOKENS} tokens. "
            f"With this many topics, use at most {pluralize_count(max_token_count, 'token')}."
        )
