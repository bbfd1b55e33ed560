"""The public names, and the Python values that they accept and reject."""

import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest

import lda_trace
from lda_trace import InputError, Problem, check, trace
from tests.support import SLIDES, make_base_problem


class FakeDataFrame:
    """A stand-in for a pandas DataFrame, which iterates over the names of its columns."""

    columns = ("text",)

    def __iter__(self):
        return iter(self.columns)


def test_package_exports_documented_names():
    functions = ["check", "load", "posterior", "trace", "why"]
    classes = ["InputError", "Notice", "Problem", "Step", "Trace"]
    assert lda_trace.__all__ == classes + functions
    for name in classes + functions:
        assert getattr(lda_trace, name).__name__ == name


def test_problem_accepts_numpy_values():
    config = {"alpha": np.array([0.1, 0.2]), "assignments": np.array([[1, 2], [2, 2]])}
    problem = Problem(np.array([["a", "b"], ["c", "a"]]), np.int64(2), **config)
    assert [str(alpha) for alpha in problem.alpha] == ["1/10", "1/5"]
    assert problem.assignments == [[1, 2], [2, 2]]


def test_problem_is_immutable():
    documents = [["a", "b"], ["a", "c"]]
    problem = make_base_problem(documents=documents)
    before = trace(problem).render()
    for name in "beta", "priors", "documents", "anything":
        with pytest.raises(FrozenInstanceError):
            setattr(problem, name, 5)
    with pytest.raises(ValueError, match="read-only"):
        problem.initial_z[0] = 1
    documents[0][0] = problem.documents[0][0] = "z"
    assert trace(problem).render() == trace(pickle.loads(pickle.dumps(problem))).render() == before
    assert (problem.replace(beta=5).beta, problem.beta) == (5, 1)


@pytest.mark.parametrize("word", [None, b"dog", float("nan")])
def test_problem_rejects_word_of_invalid_type(word):
    with pytest.raises(InputError, match="must be a string"):
        Problem([["cat", word]], 2)


@pytest.mark.parametrize(
    ("call", "expected_message"),
    [
        (lambda: Problem(FakeDataFrame(), 2), "DataFrame"),
        (lambda: make_base_problem(assignments=FakeDataFrame()), "assignments is a DataFrame"),
        (lambda: Problem(np.array([[2, 0, 1], [0, 3, 1]]), 2), "counts or words"),
        (lambda: Problem(np.array([["a b"], ["c d"]]), 2), "one column"),
        (lambda: check(SLIDES, FakeDataFrame()), "to_dict"),
        (lambda: Problem(["a b", None], 2), r"^documents\[1\]: .*None"),
        (lambda: Problem([["a"], ["b", 0.5]], 2), r"^documents\[1\]\[1\]: "),
        (lambda: Problem(["a"], 2, eta=1), "Did you mean beta"),
        (lambda: trace(["a b"], topics=2), r"Problem\(documents, topics\)"),
        (lambda: trace(make_base_problem(), word=[]), "No token passes"),
        (lambda: trace(make_base_problem(), token=[]), "No token passes"),
        (lambda: trace(make_base_problem(), doc=iter([])), "No token passes"),
        (
            lambda: trace(make_base_problem(), min_count=2),
            "give min_count along with the text's path",
        ),
        (
            lambda: make_base_problem().replace(documents=["a b", "a c", "b"]),
            "2 rows for 3 documents",
        ),
        (
            lambda: make_base_problem().replace(documents=["a", "b a c"]),
            "Doc 1 has 1 word but 2 assignments",
        ),
        (
            lambda: trace(make_base_problem(), topics=3, documents=["a b"]),
            "^assignments has 2 rows for 1 doc",
        ),
        (
            lambda: trace(SLIDES, topics=4, documents=["a b"]),
            r"\d: assignments has 3 rows for 1 doc",
        ),
    ],
)
def test_invalid_argument_raises_descriptive_error(call, expected_message):
    with pytest.raises(InputError, match=expected_message):
        call()


def test_check_accepts_steps_from_random_start():
    problem = Problem(["a b c", "a c d"], 3, seed=4)
    for steps in (
        trace(problem),
        list(trace(problem, seed=9)),
        trace(problem, assignments=["1 1 1"] * 2),
    ):
        assert check(problem, steps).ok
    assert check(problem, [(step.weights, step.new_topic) for step in trace(problem, seed=9)[:3]])
