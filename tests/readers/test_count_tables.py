"""Complete and partial count tables: word_topic_counts, doc_topic_counts and topic_totals."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lda_trace import InputError, Problem, load, posterior, trace
from tests.reference import ReferenceModel
from tests.support import problem_configs

KITE_CONFIG = {
    "documents": ["kite wind soup"],
    "topics": 2,
    "alpha": 1,
    "beta": 1,
    "assignments": "? 1 2",
    "word_topic_counts": {"kite": [4, 1], "wind": [3, 2], "soup": [1, 6]},
}
PARTIAL_TABLE_KEYS = {"topic_totals": [20, 40], "vocabulary_size": 10}


@pytest.mark.parametrize(
    ("keys", "expected_probability"),
    [
        ({}, 0.732),
        (PARTIAL_TABLE_KEYS, 0.806),
        (PARTIAL_TABLE_KEYS | {"doc_topic_counts": [[3, 1]]}, 0.893),
    ],
)
def test_table_excludes_unassigned_token(keys, expected_probability):
    [step] = trace(Problem(**KITE_CONFIG | keys))
    assert step.old_topic is None
    assert round(step.probabilities[0], 3) == expected_probability


def test_table_with_topic_rows_is_transposed():
    transposed = {"Air": {"kite": 4, "wind": 3, "soup": 1}, 2: {"wind": 2, "soup": 6, "kite": 1}}
    problem = Problem(**KITE_CONFIG | {"topics": ["air", "food"], "word_topic_counts": transposed})
    assert list(trace(problem)) == list(trace(Problem(**KITE_CONFIG)))


def test_documents_are_unassigned_if_table_has_no_assignments():
    table = {"kite": [9, 0], "wind": [7, 1], "soup": [0, 12]}
    first, second = trace(Problem(["kite wind"], 2, word_topic_counts=table))
    assert round(first.probabilities[0], 4) == 0.9986
    assert second.old_topic is None


@given(config=problem_configs(), data=st.data())
def test_partial_tables_give_same_steps_as_whole_corpus(tmp_path, config, data):
    model = ReferenceModel(**config)
    topics = range(config["topics"])
    doc = model.tokens[0][0]
    listed_count = data.draw(st.integers(1, len(config["documents"][doc])))
    visited_count = data.draw(st.integers(1, listed_count))
    n_dk, n_kw, n_k = Counter(), Counter(), Counter()
    for (token_doc, word), k in zip(model.tokens, model.initial_z, strict=True):
        n_dk[token_doc, k] += 1
        n_kw[k, word] += 1
        n_k[k] += 1
    words = config["documents"][doc][:listed_count]
    partial_config = config | {
        "documents": [words],
        "assignments": [config["assignments"][doc][:listed_count]],
        "word_topic_counts": {
            word: [n_kw[k, word] for k in topics] for word in words[:visited_count]
        },
        "doc_topic_counts": [[n_dk[doc, k] for k in topics]],
        "topic_totals": [n_k[k] for k in topics],
        "vocabulary_size": model.vocabulary_size,
        "visit": f"1:1-{visited_count}",
    }

    steps = trace(Problem(**partial_config), sweeps=2)
    expected_topics = model.simulate_draws(2 * visited_count, visit=range(visited_count))
    assert [step.new_topic for step in steps] == expected_topics
    expected_probabilities = model.compute_conditional(model.initial_z, 0)
    assert steps[0].probabilities == pytest.approx(expected_probabilities, rel=1e-9)

    trace(Problem(**partial_config), save=tmp_path / "s.yaml", force=True)
    assert list(trace(tmp_path / "s.yaml")) == steps[visited_count:]


def test_partial_table_omits_unknown_estimates():
    problem = Problem(**KITE_CONFIG | PARTIAL_TABLE_KEYS | {"word_topic_counts": {"kite": [4, 1]}})
    end = json.loads(trace(problem).render("json").splitlines()[-1])
    assert end["log_joint"] is None
    assert [row[1:] for row in end["phi"]] == [[None, None]] * 2
    for view in "tables", "lists":
        page = trace(problem, view=view).render()
        assert page.count("wind") == 2  # only among the assignments
        assert "log p" not in page
    with pytest.raises(InputError, match="only a part"):
        posterior(problem, visit="A")


def test_vocabulary_size_is_equivalent_to_unused_words():
    config = {"documents": ["a b", "a"], "topics": 2, "assignments": ["1 2", "2"]}
    with_size = Problem(**config, vocabulary_size=4)
    with_words = Problem(**config, vocabulary="a b c d")
    assert list(trace(with_size)) == list(trace(with_words))
    assert posterior(with_size) == posterior(with_words)
    assert trace(with_size).end().log_joint == trace(with_words).end().log_joint


@pytest.mark.parametrize(
    ("keys", "expected_message"),
    [
        (
            PARTIAL_TABLE_KEYS | {"topic_totals": [20, 8]},
            "8 tokens in topic 2, but word_topic_counts has 9",
        ),
        ({"topic_totals": [20, 40]}, "20 tokens in topic 1, .* only 8 .* vocabulary_size"),
        ({"vocabulary_size": 2}, "names 3 words"),
        ({"doc_topic_counts": [[3, 0]]}, "Doc 1 0 tokens in topic 2, but its assignments have 1"),
        ({"doc_topic_counts": [[9, 1]]}, "9 tokens in topic 1, but that topic's total is 8"),
        ({"doc_topic_counts": [[3, 1], [1, 1]]}, "2 rows for 1 document"),
        (
            PARTIAL_TABLE_KEYS | {"word_topic_counts": {"wind": [3, 2]}},
            'Token A .* no row for "kite"',
        ),
        ({"word_topic_counts": {"1": [4, 3], "2": [1, 2]}}, "a row for each word"),
        (
            {"word_topic_counts": KITE_CONFIG["word_topic_counts"] | {"Total": [8, 9]}},
            "topic_totals",
        ),
        ({"documents": ["Kite wind soup"]}, 'have "Kite", but .* has "kite"'),
        ({"documents": ["kite wind ..."], "assignments": "?"}, "would count as a word"),
        (PARTIAL_TABLE_KEYS | {"topic_totals": [10**12, 1]}, "the maximum is"),
    ],
)
def test_inconsistent_tables_are_rejected(keys, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Problem(**KITE_CONFIG | keys)


# Published exercises, with their numbers as printed, and the weights of the first step.
WEIGHTS_BY_EXERCISE = {
    # University of Washington, "Machine Learning: Clustering & Retrieval". The table has the token.
    """
    topics: 2
    alpha: 10.0
    beta: 0.1
    documents: [baseball manager ticket price owner]
    assignments: 1 2 1 2 1
    word_topic_counts: {baseball: 52 0, homerun: 15 0, ticket: 9 2, price: 9 25, manager: 20 37,
      owner: 17 32, company: 1 23, stock: 0 75, bankrupt: 0 19, taxes: 0 29}
    visit: B
    """: [13 * 20.1 / 124, 11 * 36.1 / 242],
    # "Big Data and Social Science", which prints the weights 0.042, 0.021 and 0.111.
    """
    topics: 3
    alpha: 1
    beta: 1
    documents: [dog cat cat pig, hamburger dog hamburger, iron iron pig iron]
    assignments: [3 2 3 1, 2 3 1, 1 3 2 2]
    visit: B
    """: [1 / 24, 1 / 48, 1 / 9],
    # The fish and kittens of Edwin Chen's introduction, as a blog retells it: 3/14 to 0.
    """
    topics: [F, P]
    alpha: 1e-12
    beta: 1e-12
    documents: [Fish Fish Eat Eat Vegetables, Fish Fish Milk Kitten Kitten]
    assignments:
      - F F F F F
      - ? F F P P
    """: [3 / 14, 0],
}


@pytest.mark.parametrize(
    ("text", "weights"),
    WEIGHTS_BY_EXERCISE.items(),
    ids=["washington", "social science", "kittens"],
)
def test_published_exercise_gives_published_probabilities(tmp_path, text, weights):
    (tmp_path / "p.yaml").write_text(text)
    [step] = trace(load(tmp_path / "p.yaml"))
    expected = [weight / sum(weights) for weight in weights]
    assert step.probabilities == pytest.approx(expected, abs=1e-9)
