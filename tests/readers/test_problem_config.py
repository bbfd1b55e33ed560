"""Serializing a problem, parsing it again, and overriding its keys."""

import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lda_trace import Problem, load, trace
from lda_trace.readers.problem_config import serialize_problem
from lda_trace.readers.problem_fields import PROBLEM_FIELDS
from tests.readers.samples import get_comparable_config
from tests.support import DATA, HOSTILE_WORDS, SLIDES, make_base_problem, problem_configs

SLIDES_YAML = SLIDES.read_text("utf-8")
UNUSUAL_WORDS = [*HOSTILE_WORDS, "no", "a,", "~", "\x1b", "🐶", "a\nb", " a"]
words = st.sampled_from(UNUSUAL_WORDS) | st.text(min_size=1, max_size=4).filter(str.strip)
draw_values = st.sampled_from(
    ["sample", "argmax", {"uniforms": ["1/3", 0.25, "1e-300"]}, {"topics": [1, 1]}]
)


@given(config=problem_configs(), data=st.data(), count_from=st.integers(0, 1))
def test_saved_problem_loads_back_equal(tmp_path, config, data, count_from):
    config["documents"] = [[data.draw(words) for _ in row] for row in config["documents"]]
    problem = Problem(**config, draw=data.draw(draw_values), title=data.draw(words))
    problem = problem.replace(count_from=count_from)
    trace(problem, sweeps=0, save=tmp_path / "saved.yaml", force=True)
    assert get_comparable_config(load(tmp_path / "saved.yaml")) == get_comparable_config(problem)


def test_saved_count_table_resumes_same_chain(working_directory):
    trace("counts.yaml", sweeps=3, save="saved.yaml")
    uninterrupted_steps = trace("counts.yaml", sweeps=4, show="last")
    assert list(trace("saved.yaml")) == list(uninterrupted_steps)


def test_state_saved_by_release_0_1_0_resumes_same_chain():
    problem = load(DATA / "saved-by-0.1.0.yaml")
    assert problem.alpha == (Fraction(1, 3), 2, Fraction(1, 2))
    assert problem.steps_done == 22
    uninterrupted_steps = trace(
        SLIDES, alpha="1/3 2 0.5", draw="sample", seed=7, sweeps=3, show="last"
    )
    assert list(trace(problem)) == list(uninterrupted_steps)


@pytest.mark.parametrize("key", ["topics", "alpha", "beta", "seed", "draw"])
def test_invalid_value_is_ignored_if_overridden(tmp_path, key):
    (tmp_path / "p.yaml").write_text(re.sub(f"{key}: .*", "", SLIDES_YAML) + f"{key}: -1\n")
    valid_value = serialize_problem(load(SLIDES))[key]
    assert get_comparable_config(
        load(tmp_path / "p.yaml", **{key: valid_value})
    ) == get_comparable_config(load(SLIDES))


@pytest.mark.parametrize("key", [spec.name for spec in PROBLEM_FIELDS if spec.is_optional])
def test_optional_key_accepts_none_and_is_not_saved_by_default(key):
    problem = make_base_problem(**{key: None})
    assert getattr(problem, key) == getattr(make_base_problem(), key)
    assert key not in serialize_problem(problem)
