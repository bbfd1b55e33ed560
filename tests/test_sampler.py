"""`sampler.py`, alone and inside the tool, against the reference model."""

import shutil
import subprocess
import sys
from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given

from lda_trace import Problem, sampler, trace
from tests.reference import ReferenceModel
from tests.support import make_base_problem, problem_configs

WITH_EMPTY_DOCUMENT = {"documents": ["a b", "", "a c"], "assignments": [[1, 1], [], [2, 2]]}
SIX_TOKEN_CONFIG = {
    "documents": [["a", "b", "a"], ["c", "b", "c"]],
    "topics": 2,
    "alpha": "0.7",
    "beta": "0.2",
}


def compute_exact_probabilities(problem, step):
    counts = sampler.Counts(step.doc_topic, step.word_topic, step.topic_total)
    weights = sampler.compute_weights(counts, problem.priors)
    return [weight / sum(weights) for weight in weights]


def test_script_runs_standalone_and_matches_reference(tmp_path):
    shutil.copy(sampler.__file__, tmp_path)
    isolated_command = [sys.executable, "-I", "-S", "sampler.py"]
    output = subprocess.check_output(isolated_command, cwd=tmp_path, text=True)

    texts = "dog cat cat pig", "hamburger dog hamburger", "iron iron pig iron"
    generator = Random(0)
    assignments = [generator.randrange(3) + 1 for _ in range(11)]
    model = ReferenceModel([text.split() for text in texts], 3, "0.1", "0.1", [assignments])
    z = model.simulate_draws(1100, [generator.random() for _ in range(1100)])[-11:]
    assert [line.split()[2:] for line in output.splitlines()] == [
        [word for (_, word), topic in zip(model.tokens, z, strict=True) if topic == k]
        for k in (1, 2, 3)
    ]


def test_step_matches_example_in_module_docstring():
    state = sampler.count([["a", "b"], ["a", "c"]], [0, 0, 1, 1], topics=2)
    priors = sampler.Priors([Fraction(1)] * 2, Fraction(2), Fraction(1), Fraction(3))
    counts, weights = sampler.step(state, priors, token=0, choose=lambda weights: 0)
    assert counts == sampler.Counts(n_dk=[1, 0], n_kw=[0, 1], n_k=[1, 2])
    assert weights == [Fraction(1, 6), Fraction(2, 15)]


@pytest.mark.parametrize("z", [[0, 1], [0, 1, 2], [0, 1, -1], [0, 1, 1, 0]])
def test_count_rejects_invalid_z(z):
    with pytest.raises(ValueError, match="from 0 to 1 for each of 3 tokens"):
        sampler.count([["a", "b"], ["a"]], z, 2)


@given(problem_configs())
def test_sweep_produces_same_chain_as_trace(config):
    problem = Problem(**config)
    state = sampler.count(config["documents"], problem.initial_z.tolist(), problem.topics)
    generator = np.random.default_rng(problem.seed)
    for _ in range(3):
        sampler.sweep(state, problem.priors, lambda: Fraction(generator.random()))
    assert state == sampler.count(config["documents"], state.z, problem.topics)
    final_state = trace(problem, sweeps=3, show="none").end()
    assert [k + 1 for k in state.z] == [k for row in final_state.assignments for k in row]


@pytest.mark.parametrize("options", ["", "--format json", "--worksheet", "--step"])
def test_step_is_called_for_every_traced_step(run_cli, monkeypatch, options):
    original_step = sampler.step
    resampled_tokens = []

    def record_step(state, priors, token, choose):
        resampled_tokens.append(token)
        return original_step(state, priors, token, choose)

    monkeypatch.setattr(sampler, "step", record_step)
    run_cli(f"run river.yaml --word bank {options}", input="n\nn\nn\n")
    # A worksheet takes its steps again, to find the mistakes that it cannot detect.
    pass_count = 2 if options == "--worksheet" else 1
    assert resampled_tokens == [1, 5, 8, 12] * pass_count


@given(problem_configs())
def test_weights_are_proportional_to_joint_probabilities(config):
    model = ReferenceModel(**config)
    problem = Problem(**config)
    z = model.initial_z
    for token, step in enumerate(trace(problem)):
        expected = model.compute_conditional(z, token)
        assert compute_exact_probabilities(problem, step) == expected
        assert step.probabilities == pytest.approx(expected, rel=1e-12)
        z[token] = step.new_topic - 1


# Each of these returns the counts and priors that a correct or a faulty sampler would use.


def keep_inputs(counts, priors, old_topic):
    return counts, priors


def skip_removal(counts, priors, old_topic):
    rows = [list(row) for row in counts]
    for row in rows:
        row[old_topic] += 1
    return sampler.Counts(*rows), priors


def use_k_for_v(counts, priors, old_topic):
    return counts, priors._replace(v_beta=2 * priors.beta)


def swap_priors(counts, priors, old_topic):
    alpha = priors.alpha[0]
    return counts, sampler.Priors([priors.beta] * 2, 2 * priors.beta, alpha, 3 * alpha)


@pytest.mark.parametrize(
    ("alter_inputs", "is_stationary"),
    [(keep_inputs, True), (skip_removal, False), (use_k_for_v, False), (swap_priors, False)],
)
def test_posterior_is_stationary_only_under_correct_weights(alter_inputs, is_stationary):
    model = ReferenceModel(**SIX_TOKEN_CONFIG)
    priors = Problem(**SIX_TOKEN_CONFIG).priors
    posterior = {z: model.compute_joint(z) for z in product(range(2), repeat=6)}
    distribution = posterior
    for token in range(6):
        next_distribution = dict.fromkeys(distribution, 0)
        for z, probability in distribution.items():
            state = sampler.count(SIX_TOKEN_CONFIG["documents"], z, 2)
            counts, _ = sampler.step(state, priors, token, lambda weights: 0)
            weights = sampler.compute_weights(*alter_inputs(counts, priors, z[token]))
            for k, weight in enumerate(weights):
                next_z = (*z[:token], k, *z[token + 1 :])
                next_distribution[next_z] += probability * weight / sum(weights)
        distribution = next_distribution
    assert (distribution == posterior) == is_stationary


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ["5/9", "4/9"]),
        ({"alpha": 0.5}, ["15/23", "8/23"]),
        ({"vocabulary": ["a", "b", "c", "z"]}, ["6/11", "5/11"]),
        ({"topics": 3}, ["15/37", "12/37", "10/37"]),
        (WITH_EMPTY_DOCUMENT, ["5/9", "4/9"]),
        ({"documents": ["a"], "assignments": [[1]]}, ["1/2", "1/2"]),
    ],
)
def test_first_step_has_known_probabilities(changes, expected):
    problem = make_base_problem(**changes)
    assert compute_exact_probabilities(problem, trace(problem)[0]) == list(map(Fraction, expected))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [1 / 6, 2 / 15]),
        (WITH_EMPTY_DOCUMENT, [1 / 6, 2 / 15]),
        ({"alpha": ["1/3", 2], "beta": "1e-2"}, [2 / 515, 303 / 1015]),
    ],
)
def test_first_step_has_known_weights(changes, expected):
    assert trace(make_base_problem(**changes))[0].weights == pytest.approx(expected)
