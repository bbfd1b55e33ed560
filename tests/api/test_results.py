"""Results and steps can be displayed in a notebook, copied and pickled."""

import copy
import json
import pickle
from dataclasses import asdict, replace

import pytest
from IPython.core.formatters import DisplayFormatter

from lda_trace import check, posterior, trace
from lda_trace.model.chain import Chain
from tests.support import SLIDES, make_hostile_problem, make_large_problem


def get_display_bundle(value):
    """Return what IPython displays for `value`, by MIME type."""
    return DisplayFormatter().format(value)[0]


def test_step_display_shows_state_at_that_step():
    steps = list(trace(SLIDES))
    bundle = get_display_bundle(steps[1])
    assert "Sampling Token B" in bundle["text/html"]
    assert "Token A" not in bundle["text/html"]
    assert "$z_A = 3$" in bundle["text/markdown"]
    assert "$z_B = 2$" in bundle["text/markdown"]


def test_trace_display_limits_step_count():
    assert get_display_bundle(trace(SLIDES))["text/html"].count("Sampling Token") == 11
    page = get_display_bundle(trace(SLIDES, sweeps=10**9))["text/html"]
    assert page.count("Sampling Token") == 12
    assert "10,999,999,988 more steps" in page


def test_posterior_and_check_results_display_html():
    assert "177,147" in get_display_bundle(posterior(SLIDES))["text/html"]
    assert "all weights are right" in get_display_bundle(check(SLIDES, trace(SLIDES)))["text/html"]


def test_display_escapes_user_text():
    page = get_display_bundle(trace(make_hostile_problem(), token="A"))["text/html"]
    assert "<script" not in page
    assert "&lt;/script&gt;" in page
    assert "mathjax_ignore" in page


def test_worksheet_step_display_hides_answers():
    bundle = get_display_bundle(trace(SLIDES, worksheet=True)[1])
    assert r"$z_A = [\qquad]" in bundle["text/markdown"]
    assert "0.111" not in str(bundle)


@pytest.mark.parametrize(
    "copy_step", [copy.copy, copy.deepcopy, replace, lambda step: pickle.loads(pickle.dumps(step))]
)
def test_step_equals_its_copy(copy_step):
    steps = trace(SLIDES, draw="sample")[1:3]
    assert [copy_step(step) for step in steps] == steps
    assert copy_step(steps[0]) != steps[1]
    assert {copy_step(steps[0])} == {steps[0]}
    assert "token='B'" in get_display_bundle(copy_step(steps[0]))["text/plain"]


def test_step_fields_match_json_record():
    steps = trace(make_large_problem(), token="3:17")
    record = json.loads(steps.render("json").splitlines()[1])
    assert json.loads(json.dumps({"type": "step"} | asdict(steps[0]))) == record
    assert vars(steps[0]) == asdict(steps[0])
    assert replace(steps[0], new_topic=99).new_topic == 99
    assert len(pickle.dumps(steps[0])) < 1000


def test_step_display_needs_no_chain(monkeypatch):
    steps = trace(make_large_problem(), token="3:17")
    iterated_step, indexed_step, markdown = next(iter(steps)), steps[0], steps.render("markdown")
    monkeypatch.delattr(Chain, "take_step")
    assert get_display_bundle(indexed_step)["text/markdown"] in markdown
    assert (
        f"**[`{iterated_step.word}`]**&nbsp;×" in get_display_bundle(iterated_step)["text/markdown"]
    )


def test_results_can_be_pickled_after_use():
    steps = trace(SLIDES)
    for result in steps, check(SLIDES, steps), posterior(SLIDES):
        assert result.render() == pickle.loads(pickle.dumps(result)).render()
