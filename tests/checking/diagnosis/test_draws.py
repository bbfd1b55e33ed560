"""Checking the new topics: against u, against the problem's draws, and by the draw test."""

from dataclasses import asdict

import numpy as np
import pytest

from lda_trace import Problem, check, load, trace
from lda_trace.checking.diagnosis.draws import run_draw_test
from tests.checking.diagnosis.helpers import DIAGNOSTIC, TWELVE_TOKENS
from tests.checking.diagnosis.programs import generate_output
from tests.checking.diagnosis.samplers import compute_weights, generate_records, run_sampler
from tests.support import FIXTURES, SLIDES, render_unwrapped


@pytest.mark.parametrize(
    ("u", "topic", "is_correct"),
    [(0.3, 2, True), (0.3, 1, False), (0.9, 2, False), ("9/35", 2, True), ("9/35", 1, False)],
)
def test_new_topic_is_checked_against_its_u(u, topic, is_correct):
    result = check(SLIDES, [{"weights": "1/24 1/27 1/12", "u": u, "new_topic": topic}])
    assert result.ok == is_correct
    assert is_correct or f"you took topic {topic}" in render_unwrapped(result)


@pytest.mark.parametrize("fixture", ["slides", "uniforms", "river"])
def test_same_draws_requires_the_problems_topics(fixture):
    path = FIXTURES / f"{fixture}.yaml"
    answer_key = [{"weights": step.weights, "new_topic": step.new_topic} for step in trace(path)]
    assert check(path, answer_key, same_draws=True).ok
    answer_key[-1]["new_topic"] = answer_key[-1]["new_topic"] % 2 + 1
    result = check(path, answer_key, same_draws=True)
    assert result.first_wrong_step == len(answer_key) and "you took topic" in result.render(
        "markdown"
    )
    assert check(path, answer_key).ok
    assert ("--same-draws" in check(path, answer_key).render()) == (fixture != "river")


def test_log_may_be_longer_than_draw_list():
    path = FIXTURES / "uniforms.yaml"
    records = [asdict(step) for step in trace(path, draw="sample", sweeps=2)]
    records[-1]["weights"] = [1, 1000]
    assert "Step 12 is the first" in check(path, records).render()


def test_draw_test_accepts_correct_draws():
    rng = np.random.default_rng(0)
    for _ in range(300):
        p = rng.dirichlet([0.7] * 3, 460)
        new_topics = (p.cumsum(axis=1) <= rng.random((460, 1))).sum(axis=1)
        draw_test = run_draw_test(p, p / 7, np.roll(new_topics, 23), new_topics)
        assert not draw_test.bias_description and not draw_test.proves_argmax


@pytest.mark.parametrize("bug", ["one-off", "unscaled-u"])
def test_draw_test_detects_wrong_draws(bug):
    steps = run_sampler(TWELVE_TOKENS, bug, sweeps=20)
    records = [
        {"weights": compute_weights(factors), "new_topic": new_topic}
        for factors, _, _, new_topic in steps
    ]
    assert check(Problem(**TWELVE_TOKENS), records).mistakes == ["ignores-weights"]


def test_draw_test_suspects_slight_bias_and_proves_it_in_long_log(check_text):
    results = [
        check_text(generate_output(bug="a new u for each topic", seed=seed)) for seed in range(10)
    ]
    assert sum("── Right" in result.render() for result in results) <= 2
    assert check_text(generate_output(bug="a new u for each topic", sweeps=200)).where == ["draw"]


def test_draw_test_needs_enough_draws_and_random_method():
    result = check(Problem(**TWELVE_TOKENS), generate_records(TWELVE_TOKENS, "argmax", sweeps=1))
    assert result.ok and "argmax" in result.not_ruled_out
    assert check(SLIDES, trace(SLIDES, sweeps=50)).ok


def test_argmax_passes_if_problem_requests_it(check_text):
    log = generate_output(bug="argmax")
    assert "That holds for all 460 draws" in render_unwrapped(check_text(log))
    result = check_text(log, load(DIAGNOSTIC, draw="argmax"))
    assert result.ok and "add --draw sample" in render_unwrapped(result)
