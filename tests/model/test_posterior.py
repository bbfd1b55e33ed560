"""The exact posterior of a tiny problem, and the sampler's estimate of it."""

import json
from collections import Counter
from itertools import product
from math import log

import numpy as np
import pytest
from hypothesis import assume, given

from lda_trace import InputError, Problem, posterior
from tests.reference import ReferenceModel
from tests.support import SLIDES, make_base_problem, problem_configs


def compute_sampling_error(**options):
    """Return the mean absolute error of the sampler's estimate for the slides."""
    result = posterior(SLIDES, **options)
    return np.abs(np.subtract(result.together_sampled, result.together)).mean()


def test_posterior_of_slides_has_known_values():
    result = posterior(SLIDES)
    assert result.states == 177_147
    assert result.log_evidence == pytest.approx(-18.419222, abs=1e-6)
    assert result.together[1][2] == pytest.approx(0.630130, abs=1e-6)
    assert result.groupings[0] == {
        "assignments": [[1, 1, 1, 1], [2, 2, 2], [3, 3, 3, 3]],
        "probability": pytest.approx(0.010782, abs=1e-6),
    }


@given(problem_configs(max_topics=4))
def test_posterior_matches_sum_of_reference_joints(config):
    model = ReferenceModel(**config)
    assume(model.topics ** len(model.tokens) <= 300)
    states = product(range(model.topics), repeat=len(model.tokens))
    joints = {z: model.compute_joint(z) for z in states}
    evidence = sum(joints.values())
    grouping_probabilities = Counter()
    for z, joint in joints.items():
        topics_by_first_use = list(dict.fromkeys(z))
        canonical_z = tuple(topics_by_first_use.index(k) + 1 for k in z)
        grouping_probabilities[canonical_z] += joint / evidence

    result = posterior(Problem(**config))
    assert result.log_evidence == pytest.approx(log(evidence), abs=1e-9)
    together = sum(float(p) * np.equal.outer(z, z) for z, p in grouping_probabilities.items())
    assert np.allclose(result.together, together)
    expected_top = grouping_probabilities.most_common(10)
    for grouping, (_, expected_probability) in zip(result.groupings, expected_top, strict=True):
        z = tuple(k for row in grouping["assignments"] for k in row)
        assert grouping["probability"] == pytest.approx(grouping_probabilities[z])
        assert grouping["probability"] == pytest.approx(expected_probability)
    assert f"leaves {len(grouping_probabilities)}." in " ".join(result.render().split())


def test_posterior_conditions_on_background_counts():
    table = {"a": [1, 1], "b": [1, 0], "c": [0, 1]}
    problem = make_base_problem(documents=["a b"], assignments=[[1, 1]], word_topic_counts=table)
    result = posterior(problem)
    model = ReferenceModel([["a", "b"], ["a", "c"]], 2, 1, 1)
    joints = {z: model.compute_joint([*z, 1, 1]) for z in product(range(2), repeat=2)}
    expected = (joints[0, 0] + joints[1, 1]) / sum(joints.values())
    assert result.together[0][1] == pytest.approx(expected)
    assert result.log_evidence is None


def test_posterior_is_independent_of_assignments_and_visit():
    result = posterior(make_base_problem(assignments="?", visit="D C B A"), sweeps=3000)
    assert result.together == posterior(make_base_problem()).together
    assert result.together_sampled[0] == pytest.approx(result.together[0], abs=0.04)


def test_estimate_converges_with_sampling():
    assert compute_sampling_error(sweeps=5000) < 0.01 < compute_sampling_error(sweeps=50)


def test_estimate_does_not_converge_with_argmax():
    long_run_error = compute_sampling_error(sweeps=5000, draw="argmax")
    assert long_run_error == pytest.approx(compute_sampling_error(sweeps=50, draw="argmax"))
    assert long_run_error > 0.2


@pytest.mark.parametrize(("token_count", "topic_count"), [(23, 2), (15, 3), (100_000, 9), (27, 1)])
def test_posterior_rejects_too_many_states(token_count, topic_count):
    with pytest.raises(InputError, match="5,000,000 states"):
        posterior(Problem(["a " * token_count], topic_count))


def test_posterior_command_writes_json_keys(run_cli):
    record = json.loads(run_cli("posterior slides.yaml --sweeps 9 --format json").stdout)
    assert list(record) == ["states", "log_evidence", "together", "groupings", "together_sampled"]


@pytest.mark.parametrize(
    ("output_format", "table_cell", "plot_marker"),
    [("terminal", "▓0.630", "●"), ("markdown", "| 0.630 |", "*.")],
)
def test_posterior_command_displays_results(run_cli, output_format, table_cell, plot_marker):
    output = run_cli(f"posterior slides.yaml --sweeps 99 --format {output_format}").stdout
    grouping = "A B C D / E F G / H I J K"
    for expected_text in "177,147", "-18.419", table_cell, "1.1%", grouping, plot_marker:
        assert expected_text in output


def test_posterior_page_hides_rounding_error():
    page = posterior(Problem(["a a a", "a a"], 3, alpha=0.3, beta=0.7)).render("markdown")
    assert "log p(w), is 0.000." in page
