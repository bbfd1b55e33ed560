"""The JSON Lines format."""

import json

import pytest

from lda_trace import trace
from tests.support import SLIDES, make_hostile_problem


def test_records_have_the_documented_fields():
    start, first_step, *_, end = map(json.loads, trace(SLIDES).render("json").splitlines())
    assert start | {"documents": start["documents"][1]} == {
        "type": "start",
        "format": 1,
        "topics": 3,
        "alpha": [1.0] * 3,
        "beta": 1.0,
        "count_from": 1,
        "seed": 0,
        "draw": "argmax",
        "steps_done": 0,
        "vocabulary": ["pig", "hamburger", "dog", "iron", "cat"],
        "documents": ["hamburger", "dog", "hamburger"],
        "assignments": [[1, 2, 3, 1], [2, 3, 1], [1, 3, 2, 2]],
    }
    assert first_step == {
        "type": "step",
        "step": 1,
        "sweep": 1,
        "token": "A",
        "doc": 0,
        "position": 0,
        "word": "dog",
        "old_topic": 1,
        "u": None,
        "chosen": False,
        "new_topic": 3,
        "doc_topic": [1, 1, 1],
        "word_topic": [0, 0, 1],
        "topic_total": [3, 4, 3],
        "weights": pytest.approx([1 / 24, 1 / 27, 1 / 12], rel=1e-15),
        "probabilities": pytest.approx([9 / 35, 8 / 35, 18 / 35], rel=1e-15),
    }
    assert end["assignments"] == [[3] * 4, [1] * 3, [2] * 4]
    assert end["theta"][0] == pytest.approx([1 / 7, 1 / 7, 5 / 7])
    assert end["phi"][0] == pytest.approx([1 / 8, 3 / 8, 2 / 8, 1 / 8, 1 / 8])


def test_hostile_words_round_trip_without_control_characters():
    text = trace(make_hostile_problem(), sweeps=0).render("json")
    start, _ = map(json.loads, text.splitlines())
    assert start["documents"] == make_hostile_problem().documents and "\x1b" not in text
