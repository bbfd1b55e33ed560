"""Referring to topics and documents by name or by number."""

import json
import re

import pytest

from lda_trace import InputError, Notice, check, load, trace
from tests.support import make_base_problem

TOPIC_NAMES = ["sport", "world news"]


@pytest.mark.parametrize(
    "rows",
    [
        [["sport", "World News"], [2, "1"]],
        ["sport, world news", "2 SPORT"],
        [["sport, world  news"], ["world news", 1.0]],
    ],
)
def test_assignments_accept_topic_names_or_numbers(rows):
    assert make_base_problem(topics=TOPIC_NAMES, assignments=rows).assignments == [[1, 2], [2, 1]]


def test_alpha_draw_and_answers_accept_topic_names():
    keys = {"alpha": {"world news": 2, "sport": 1}, "draw": {"topics": ["world news"]}}
    [step] = trace(make_base_problem(topics=TOPIC_NAMES, **keys))
    assert step == trace(make_base_problem(alpha=[1, 2], draw={"topics": [2]}))[0]
    weights = dict(zip(TOPIC_NAMES, step.weights, strict=True))
    answers = [{"weights": dict(reversed(weights.items())), "new_topic": "World News"}]
    assert check(make_base_problem(topics=TOPIC_NAMES, **keys), answers, same_draws=True).ok


def test_json_uses_topic_numbers_despite_names():
    named_lines = trace(make_base_problem(topics=TOPIC_NAMES)).render("json").splitlines()
    numbered_lines = trace(make_base_problem(topics=2)).render("json").splitlines()
    assert named_lines[1:] == numbered_lines[1:]
    assert json.loads(named_lines[0]) == json.loads(numbered_lines[0]) | {
        "topic_names": TOPIC_NAMES
    }


def test_topic_names_are_saved_and_survive_overrides(working_directory):
    trace(make_base_problem(topics=["no", "a: b"]), save="s.yaml")
    assert load("s.yaml", count_from=0).replace(beta=2).topic_names == ("no", "a: b")
    assert load("exam.yaml", topics=["x", "y"]).assignments == [[1, 1, 2, None]]


@pytest.mark.parametrize("view", ["lists", "tables"])
@pytest.mark.parametrize("output_format", ["terminal", "markdown", "html", "beamer"])
def test_pages_show_topic_names_instead_of_numbers(output_format, view):
    problem = make_base_problem(topics=TOPIC_NAMES, view=view)
    first_step = trace(problem)[0]
    wrong_weights = [([1, 9], 1)]
    wrong_topic = [(first_step.weights, 3 - first_step.new_topic)]
    results = [
        trace(problem, worksheet=False),
        trace(problem, worksheet=True),
        trace(problem, draw="argmax"),
        check(problem, wrong_weights, same_draws=True),
        check(problem, wrong_topic, same_draws=True),
    ]
    for result in results:
        page = result.render(output_format)
        assert "sport" in page
        assert not re.search(r"(?i)topics? \d|z_\w ?= ?\d", page)


def test_step_mode_accepts_topic_name(run_cli, working_directory):
    run_cli("run exam.yaml --step --save s.yaml", input="t Sport\n")
    assert load("s.yaml").assignments == [[1, 1, 2, 1]]
    assert "such as sport" in run_cli("run exam.yaml --step", status=2, input="t x\n").stderr


@pytest.mark.parametrize(
    ("keys", "expected_message"),
    [
        ({"topics": ["a", "A"]}, "names two topics"),
        ({"topics": ["2", "1"]}, "topic's number"),
        ({"topics": ["a", "?"]}, "topic's number"),
        ({"topics": ["sport politics"]}, "commas"),
        ({"topics": "sport politics"}, r"\[sport, politics\]"),
        ({"topics": ["a", "b" * 61]}, "61 characters; the maximum is 60"),
        ({"topics": TOPIC_NAMES, "assignments": ["1 sprot", "1 1"]}, "sport or world news"),
        ({"assignments": ["1 sport", "1 1"]}, "name the topics"),
    ],
)
def test_invalid_topic_names_are_rejected(keys, expected_message):
    with pytest.raises(InputError, match=expected_message):
        make_base_problem(**keys)


def test_document_number_takes_precedence_over_name(load_file):
    problem = load_file("s.csv", "id,text\n2,a\n7,b\n", text_column="text", name_column="id")
    assert trace(problem, doc=7)[0].word == "b"
    with pytest.warns(Notice, match='The document named "2" is Doc 1'):
        assert trace(problem, doc=2)[0].word == "b"
