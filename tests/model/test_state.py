"""The counts of a state, and its estimates: θ, φ and log p(w, z)."""

import logging
from math import log

import numpy as np
import pytest
from hypothesis import given

from lda_trace import Problem, trace
from tests.reference import ReferenceModel
from tests.support import SLIDES, make_base_problem, problem_configs

WITH_EMPTY_DOCUMENT = {"documents": ["a b", "", "a c"], "assignments": [[1, 1], [], [2, 2]]}


def get_initial_state(problem):
    return trace(problem, sweeps=0).end()


@pytest.fixture(scope="module")
def synthetic_corpus():
    """The φ of four topics with overlapping words, and documents drawn from those topics."""
    generator = np.random.default_rng(1)
    phi = generator.dirichlet([0.1] * 60, size=4)
    theta = generator.dirichlet([0.3] * 4, size=200)
    documents = [
        [str(word_id) for word_id in generator.choice(60, 60, p=word_probabilities)]
        for word_probabilities in theta @ phi
    ]
    return phi, documents


@given(problem_configs())
def test_log_joint_matches_reference(config):
    model = ReferenceModel(**config)
    joint = model.compute_joint(model.initial_z)
    expected = log(joint.numerator) - log(joint.denominator)
    assert get_initial_state(Problem(**config)).log_joint == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, -7.167038),
        (WITH_EMPTY_DOCUMENT, -7.167038),
        ({"alpha": ["1/3", 2], "beta": "1e-2"}, -14.588395),
    ],
)
def test_log_joint_has_known_value(changes, expected):
    state = get_initial_state(make_base_problem(**changes))
    assert state.log_joint == pytest.approx(expected, abs=1e-6)


def test_log_joint_of_slides_has_known_values():
    assert get_initial_state(SLIDES).log_joint == pytest.approx(-34.680464, abs=1e-6)
    assert trace(SLIDES).end().log_joint == pytest.approx(-24.740837, abs=1e-6)


def test_log_joint_matches_lda_package(synthetic_corpus):
    lda = pytest.importorskip("lda")
    logging.getLogger("lda").setLevel(logging.ERROR)
    _, documents = synthetic_corpus
    problem = Problem(documents, 4, alpha=0.3, beta=0.05)
    final_state = trace(problem, sweeps=5, show="none").end()

    lda_model = lda.LDA(4, alpha=0.3, eta=0.05)
    lda_model.ndz_ = np.zeros((200, 4), np.intc)
    lda_model.nzw_ = np.zeros((4, len(problem.vocabulary)), np.intc, order="F")
    z = np.concatenate(final_state.assignments) - 1
    np.add.at(lda_model.ndz_, (problem.corpus.doc_ids, z), 1)
    np.add.at(lda_model.nzw_, (z, problem.corpus.word_ids), 1)
    lda_model.nz_ = lda_model.nzw_.sum(axis=1).astype(np.intc)
    assert final_state.log_joint == pytest.approx(lda_model.loglikelihood(), rel=1e-9)


def test_phi_recovers_true_topics(synthetic_corpus):
    true_phi, documents = synthetic_corpus
    problem = Problem(documents, 4, alpha=0.3, beta=0.1, vocabulary=map(str, range(60)))
    estimated_phi = np.array(trace(problem, sweeps=150, show="none").end().phi)
    # The total variation distance from each true topic to each estimated topic
    distances = np.abs(true_phi[:, None] - estimated_phi[None]).sum(axis=2) / 2
    assert sorted(distances.argmin(axis=1)) == [0, 1, 2, 3]
    assert distances.min(axis=1).max() < 0.08


def test_estimates_of_empty_topic_and_document_equal_prior():
    assert get_initial_state(make_base_problem(topics=3)).phi[2] == pytest.approx([1 / 3] * 3)
    problem = make_base_problem(**WITH_EMPTY_DOCUMENT)
    assert get_initial_state(problem).theta[1] == [0.5, 0.5]
    assert trace(problem, doc=3)[0].word == "a"


def test_background_counts_give_same_weights_as_listed_documents():
    table = {"a": [1, 1], "b": [1, 0], "c": [0, 1]}
    problem = make_base_problem(documents=["a b"], assignments=[[1, 1]], word_topic_counts=table)
    expected = [step.weights for step in trace(make_base_problem(), doc=1)]
    assert [step.weights for step in trace(problem)] == expected
    assert trace(problem).end().log_joint is None
