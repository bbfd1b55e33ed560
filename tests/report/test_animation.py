"""The frames of a step, as step mode displays them."""

import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lda_trace import Problem, load, trace
from lda_trace.cli.step_mode.pages import PageBuilder
from lda_trace.model.chain import Chain
from lda_trace.render.terminal.lines import resolve_frame
from lda_trace.render.terminal.screen import Screen
from lda_trace.report.page import Calculation
from lda_trace.report.step import StepSectionBuilder
from tests.support import FIXTURES, SLIDES, make_large_problem, problem_configs

VIEWS = st.sampled_from(["lists", "tables"])
STEP_INDEXES = st.integers(0, 30)


def layout_frames(problem, step_index=0, chosen_topic=None, width=100):
    """Return a step, and the styled lines of each of its frames."""
    result = trace(problem, show="all")
    chain = Chain(problem)
    if chosen_topic is not None:
        chain.choose_topic(step_index, chosen_topic)
    chain.seek_to(step_index)
    step = chain.take_step().attach_top_words(chain.state)
    pages = PageBuilder(result.plan, result.formatter)
    blocks, last_frame = pages.layout_step(step, Screen(width), float("inf"))
    lines = [line for block in blocks for line in block]
    frames = [
        [resolve_frame(frame_index, line) for line in lines]
        for frame_index in range(last_frame + 1)
    ]
    return step, frames


def render_frames(problem, **options):
    """Return the plain text of each frame of a step. `options` are those of `layout_frames`."""
    _, frames = layout_frames(problem, **options)
    return [Screen().render_lines(frame) for frame in frames]


def find_styled_texts(frame, attribute):
    """Return the pieces of text in `frame` whose style includes `attribute`."""
    return [text for line in frame for text, style in line if attribute in style]


def find_count_changes(frame):
    """Return the changes, such as "30→29", in the state panels of `frame`."""
    state_text = Screen().render_lines(frame).split("Take")[0]
    return re.findall(r"\d+→\d+", state_text)


@settings(max_examples=40)
@given(problem_configs(), STEP_INDEXES)
def test_each_row_highlights_as_many_tokens_as_it_counts(config, step_index):
    step, frames = layout_frames(Problem(**config), step_index)
    n_dk, n_kw, n_k = step.counts
    row_frames = frames[2:-2]
    for k, frame in enumerate(row_frames):
        counts_by_attribute = {"reverse": (n_dk[k], n_kw[k]), "underline": (sum(n_dk), n_k[k])}
        for attribute, (document_count, word_count) in counts_by_attribute.items():
            texts = find_styled_texts(frame, attribute)
            highlighted_words = [text for text in texts if text.isalpha()]
            assert len(highlighted_words) == document_count + word_count
            assert texts[-1] == str(word_count)
    for frame in (*frames[:2], *frames[-2:]):
        assert not find_styled_texts(frame, "reverse")


@settings(max_examples=40)
@given(problem_configs(), VIEWS, STEP_INDEXES, st.sampled_from([50, 80, 120]))
def test_visible_text_keeps_its_position_in_next_frame(config, view, step_index, width):
    frames = render_frames(Problem(**config, view=view), step_index=step_index, width=width)
    # The current token and its counts may change at the removal and at the draw.
    frames_before_change = 0, len(frames) - 2
    for frame_index, (frame, next_frame) in enumerate(pairwise(frames)):
        for line, next_line in zip(frame.splitlines(), next_frame.splitlines(), strict=True):
            for match in re.finditer(r"\S+", line):
                if frame_index in frames_before_change and re.search(r"[-=\[→]|empty", match[0]):
                    continue
                assert next_line[match.start() : match.end()] == match[0]


@settings(max_examples=40)
@given(problem_configs(), VIEWS, STEP_INDEXES)
def test_frames_before_draw_do_not_depend_on_new_topic(config, view, step_index):
    problem = Problem(**config, view=view)
    distinct_animations = set()
    for k in range(problem.topics):
        frames = render_frames(problem, step_index=step_index, chosen_topic=k, width=60)
        distinct_animations.add(tuple(frame.rstrip() for frame in frames[:-1]))
    assert len(distinct_animations) == 1


@pytest.mark.parametrize("width", [36, 60, 80])
def test_probabilities_appear_with_sum_in_every_layout(width):
    frames = render_frames(load(SLIDES), width=width)
    expected_first_frames = {
        "Take A": 1,
        "0.042": 2,  # the three weights
        "0.037": 3,
        "0.083": 4,
        "0.162": 5,  # their sum
        "0.257": 5,  # two of the probabilities
        "0.514": 5,
        "New assignment": 6,
    }
    for text, expected_frame in expected_first_frames.items():
        assert [text in frame for frame in frames].index(True) == expected_frame, text


def test_token_moves_from_old_topic_to_new_topic():
    initial_frame, removal_frame, *_, draw_frame = render_frames(load(SLIDES))
    assert "z_A=1" in initial_frame
    assert "hamburger [dog] iron" in initial_frame
    assert "z_A=?" in removal_frame
    assert "hamburger -dog- iron" in removal_frame
    assert "cat [dog]" not in removal_frame
    assert "z_A=3" in draw_frame
    assert "dog iron cat [dog]" in draw_frame


@pytest.mark.parametrize(
    ("view", "expected_decrements", "expected_increments"),
    [
        ("lists", ["30→29", "55→54"], {"4→5", "52→53"}),
        ("tables", ["1→0", "30→29", "55→54"], {"1→2", "4→5", "52→53"}),
    ],
)
def test_counts_change_at_removal_and_at_draw(view, expected_decrements, expected_increments):
    _, frames = layout_frames(load(FIXTURES / "counts.yaml", view=view), chosen_topic=1)
    assert find_count_changes(frames[0]) == []
    assert find_count_changes(frames[1]) == expected_decrements
    assert set(find_count_changes(frames[-1])) - set(expected_decrements) == expected_increments
    assert find_styled_texts(frames[2], "reverse")[-3:] == ["29", "0", "29"]


def test_rows_of_step_have_distinct_colors():
    result = trace(make_large_problem(), doc=3)
    step_builder = StepSectionBuilder(result.plan.problem, 0, result.formatter)
    chain = Chain(result.plan.problem)
    for _ in range(30):
        blocks = step_builder.build_section(chain.take_step()).blocks
        [rows] = (block.rows for block in blocks if isinstance(block, Calculation))
        assert len({row.color_index for row in rows}) == len(rows) == 7
