"""The draw methods, and the random numbers of a seed."""

import numpy as np
import pytest

from lda_trace import Problem, trace
from tests.support import SLIDES, make_base_problem, make_large_problem


@pytest.mark.parametrize(
    ("seed", "sweeps", "expected"),
    [(0, 1, "3211 333 3233"), (0, 1000, "2212 121 3323"), (7, 1, "3332 131 3322")],
)
def test_seed_reproduces_published_chain(seed, sweeps, expected):
    final_state = trace(SLIDES, draw="sample", seed=seed, sweeps=sweeps).end()
    assert " ".join("".join(map(str, row)) for row in final_state.assignments) == expected


@pytest.mark.parametrize(("u", "expected_topic"), [(0.5, 2), (0, 1)])
def test_u_on_boundary_selects_later_topic(u, expected_topic):
    problem = make_base_problem(documents=["a"], assignments=[[1]], draw={"uniforms": [u]})
    assert trace(problem)[0].new_topic == expected_topic


def test_argmax_tie_selects_lowest_topic_and_is_reported():
    problem = Problem(
        ["a b", "c b"], 2, alpha=0.1, beta=0.1, assignments=[[1, 2], [2, 2]], draw="argmax"
    )
    assert trace(problem)[0].new_topic == 1
    assert "Topics 1 and 2 tie" in trace(problem, token="A").render()


def test_topics_list_determines_draws_and_run_length():
    topics = [2, 1, 1, 2, 1]
    steps = trace(make_base_problem(draw={"topics": topics}))
    expected = [(topic, True, None) for topic in topics]
    assert [(step.new_topic, step.chosen, step.u) for step in steps] == expected

    final_state = trace(make_base_problem(draw={"topics": [2, 1, 1]})).end()
    assert final_state.assignments == [[2, 1], [1, 2]]


def test_count_from_renumbers_topics_list_and_assignments():
    steps = trace(make_base_problem(draw={"topics": [2, 1, 1]}), count_from=0)
    assert [(step.old_topic, step.new_topic) for step in steps] == [(0, 1), (0, 0), (1, 0)]


def test_random_initial_topics_follow_documented_formula():
    expected = np.floor(2000 * np.random.default_rng([5, 1]).random(600)).astype(int)
    assert make_large_problem(2000).replace(seed=5).initial_z.tolist() == expected.tolist()
