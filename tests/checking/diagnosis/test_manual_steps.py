"""Work by hand gets the same `where` and `mistakes`, whether or not it is graded."""

import json
import random

import pytest

from lda_trace import Problem, check, load, trace
from tests.support import FIXTURES, SLIDES, render_unwrapped


@pytest.mark.parametrize(
    ("fields", "where", "mistakes"),
    [
        ({"weights": [0.042, 0.037, 0.12]}, ["n_dk"], ["miscount"]),
        ({"weights": [0.042, 0.073, 0.083]}, ["arithmetic"], ["arithmetic"]),
        ({"probabilities": [0.042, 0.037, 0.083]}, ["arithmetic"], ["arithmetic"]),
        ({"weights": [0.1, 0.1, 0.1]}, ["arithmetic"], ["too-few-digits"]),
        ({"weights": [0.083, 0.037, 0.083], "doc_topic": [3, 1, 1]}, ["n_dk"], ["miscount"]),
        ({"weights": [0.042, 0.037, 0.083], "new_topic": 1}, ["draw"], ["wrong-draw"]),
    ],
)
def test_one_record_has_the_same_cause_with_and_without_token(fields, where, mistakes):
    records = [{"token": "A", "new_topic": 3} | fields]
    for options in {"same_draws": True}, {"token": "A"}:
        result = check(SLIDES, records, **options)
        assert (result.where, result.mistakes) == (where, mistakes), options


def compute_faulty_weights(problem, step, generator):
    """Return the weights of `step` to three decimals, with one random error or with none."""
    rows = [list(row) for row in (step.doc_topic, step.word_topic, step.topic_total)]
    v_beta = len(problem.vocabulary) * problem.beta
    error = generator.choice(["none", "count", "not removed", "K for V", "arithmetic"])
    topic = generator.randrange(problem.topics)
    if error == "count":
        generator.choice(rows)[topic] += 1
    elif error == "not removed" and step.old_topic:
        for row in rows:
            row[step.old_topic - 1] += 1
    elif error == "K for V":
        v_beta = problem.topics * problem.beta
    weights = [
        float((n_dk + alpha) * (n_kw + problem.beta) / (n_k + v_beta))
        for alpha, n_dk, n_kw, n_k in zip(problem.alpha, *rows, strict=True)
    ]
    if error == "arithmetic":
        weights[topic] *= generator.uniform(1.1, 3)
    return [f"{weight:.3f}" for weight in weights]


@pytest.mark.parametrize("name", ["slides", "river", "counts", "exam"])
def test_random_errors_have_the_same_causes_with_and_without_token(name, tmp_path):
    problem = load(FIXTURES / f"{name}.yaml")
    path = tmp_path / "answers.yaml"
    generator = random.Random(0)
    for step_count in [1, 2, 4] * 10:
        steps = list(trace(problem))[:step_count]
        with path.open("w") as file:
            for step in steps:
                weights = compute_faulty_weights(problem, step, generator)
                print("-", json.dumps({"weights": weights, "new_topic": step.new_topic}), file=file)
        graded = check(problem, path, token=[step.token for step in steps])
        ungraded = check(problem, path)
        assert ungraded.where == graded.where
        assert ungraded.mistakes == graded.mistakes


def test_each_wrong_step_gets_its_own_cause():
    records = [
        {"weights": [0.042, 0.037, 0.12], "new_topic": 3},
        {"weights": ["2/6*1/8", "2/6*2/9", "2/6*1/8"]},
    ]
    result = check(SLIDES, records)
    assert result.mistakes == ["miscount", "wrong-old-topic"]
    assert "The most likely cause at step 2" in render_unwrapped(result)


def test_mistake_that_gives_every_record_is_the_only_cause():
    """These are the probabilities with β in place of Vβ. Step 4 also fits a wrong count."""
    problem = load(FIXTURES / "river.yaml", random_start=True, seed=9)
    answers = [(0.953, 1), (0.667, 1), (0.227, 2), (0.953, 1), (0.274, 2), (0.917, 1), (0.894, 1)]
    records = [{"probabilities": [p, round(1 - p, 3)], "new_topic": k} for p, k in answers]
    assert check(problem, records, seed=9).mistakes == ["bare-beta"]


def test_problem_that_is_too_large_to_grade_gets_a_cause():
    problem = Problem(["a b c"] * 200, 2, alpha=1, beta=1, assignments=[[1, 2, 1]] * 200)
    result = check(problem, [{"token": "150:1", "weights": [0.9, 0.27]}])
    assert result.mistakes == ["arithmetic"] and "Step 1 is the first" in render_unwrapped(result)
