"""The last sections of a trace: the plot of log p(w, z), and the top topics."""

import re

from lda_trace import Problem, trace
from tests.support import SLIDES, make_large_problem


def test_plot_of_small_problem_includes_every_sweep():
    max_log_joint = max(
        trace(SLIDES, draw="sample", sweeps=sweep_count).end().log_joint
        for sweep_count in range(1, 101)
    )
    output = trace(SLIDES, draw="sample", sweeps=100, show="none").render()
    assert re.search(rf"{max_log_joint:.3f} ┤ *●", output)
    assert "after each sweep" in output


def test_plot_caption_reports_skipped_sweeps():
    assert "joins 26 values" in trace(make_large_problem(), sweeps=50, show="none").render()


def test_top_topics_follow_filters_and_omit_topics_without_tokens():
    topics = [1, 1, 1, 3, 3, 1]
    problem = Problem(["a b c d e f"] * 20, 4, assignments=[topics] * 20)
    output = trace(problem, doc=17, sweeps=1, draw={"topics": topics * 20}).render()
    [row] = re.findall(r"Doc \d+ +6 .*", output.split("Top topics")[1])
    assert row.split() == ["Doc", "17", "6", "Topic", "1", "0.641,", "Topic", "3", "0.328"]
