"""Collapsed Gibbs sampling for LDA, shown one token at a time.

The algorithm is in sampler.py. This module exports the public API:

    problem = load("slides.yaml")  # or Problem(documents, topics, ...)
    for step in trace(problem, sweeps=2):
        print(step.token, step.probabilities, step.new_topic)

`check` verifies someone's sampler or answers, `why` explains a state, and `posterior` computes the
exact posterior of a tiny problem.
"""

# These imports are lazy so that `lda-trace --help` does not wait for NumPy.
lazy from lda_trace.api.check import check
lazy from lda_trace.api.load import load
lazy from lda_trace.api.posterior import posterior
lazy from lda_trace.api.results import Step
lazy from lda_trace.api.trace import Trace, trace
lazy from lda_trace.api.why import why
lazy from lda_trace.errors import InputError, Notice
lazy from lda_trace.model.problem import Problem

__all__ = [
    "InputError",
    "Notice",
    "Problem",
    "Step",
    "Trace",
    "check",
    "load",
    "posterior",
    "trace",
    "why",
]
