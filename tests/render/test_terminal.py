"""The terminal format."""

import re

import pytest
from rich.cells import cell_len
from rich.color import ColorSystem
from rich.text import Text

from lda_trace import Problem, load, trace
from lda_trace.render.terminal.screen import Screen
from tests.slides import CALCULATION_ROWS, NEW_ASSIGNMENTS, TOPIC_WORDS
from tests.support import (
    DATA,
    HOSTILE_TITLE,
    HOSTILE_WORDS,
    SLIDES,
    make_hostile_problem,
    make_large_problem,
    render_on_screen,
)


def render_trace(problem, screen, **options):
    return "".join(render_on_screen(trace(problem, **options), screen))


def test_slides_output_has_every_number_and_table(run_cli):
    steps = run_cli("run slides.yaml").stdout.split("── Final")[0].split("── Sampling Token ")[1:]
    z = dict(zip("ABCDEFGHIJK", "12312311322", strict=True))
    for step, token, new_assignment in zip(steps, z, NEW_ASSIGNMENTS, strict=True):
        numerators = re.findall(r"⎛(\d) \+ 1.000⎞   ⎛(\d) \+ 1.000⎞", step)
        denominators = re.findall(r"⎝(\d) \+ 3.000⎠   ⎝(\d) \+ 5.000⎠", step)
        results = re.findall(rf"p\(z_{token} = \d\) ∝ .* = (\S+) × (\S+) = (\S+)", step)
        lines = [
            " ".join([numerator[0], denominator[0], numerator[1], denominator[1], *result])
            for numerator, denominator, result in zip(
                numerators, denominators, results, strict=True
            )
        ]
        assert lines == CALCULATION_ROWS[token]
        words = re.findall(r"Topic \d  (.*)", step.replace("[", "").replace("]", ""))
        assert words == TOPIC_WORDS[token]
        assert dict(re.findall(r"z_(\w)=(\d)", step)) == z
        assert f"New assignment for {new_assignment}\n" in step
        z[token] = new_assignment[-1]


def test_argmax_note_appears_once(run_cli):
    assert run_cli("run slides.yaml").stdout.count("not Gibbs sampling") == 1
    assert "not Gibbs" not in run_cli("run slides.yaml --draw sample").stdout


@pytest.mark.parametrize("width", [60, 80, 160])
def test_output_matches_golden_file(width):
    expected = (DATA / f"token-a-{width}.txt").read_text("utf-8")
    assert render_trace(SLIDES, Screen(width), draw="sample", token="A") == expected


@pytest.mark.parametrize("width", [36, 44, 60, 72, 100])
@pytest.mark.parametrize(
    ("problem", "options"),
    [
        (SLIDES, {"draw": "sample"}),
        (SLIDES, {"digits": 9, "topics": 8}),
        (make_large_problem(), {"doc": 2}),
        (DATA / "mallet" / "learned-alpha.gz", {}),
    ],
    ids=["slides", "long numbers", "wide", "mallet"],
)
def test_narrow_output_keeps_every_digit_and_fits(width, problem, options):
    def find_decimals(text):
        return set(re.findall(r"\d+\.\d+", text))

    narrow = render_trace(problem, Screen(width), **options)
    assert find_decimals(narrow) == find_decimals(render_trace(problem, Screen(200), **options))
    assert max(map(cell_len, narrow.splitlines())) <= width


def test_color_does_not_change_the_text():
    colored = render_trace(SLIDES, Screen(80, ColorSystem.TRUECOLOR))
    assert "\x1b[" in colored
    assert Text.from_ansi(colored).plain.split() == render_trace(SLIDES, Screen(80)).split()


def test_user_text_is_escaped():
    text = render_trace(make_hostile_problem(), Screen(120))
    assert "\x1b" not in text
    for word in [*HOSTILE_WORDS, r"\x1b[31m", HOSTILE_TITLE]:
        assert word in text
    assert "\u202e" not in render_trace(Problem(["a\u202eb"], 2), Screen())


def test_wide_characters_keep_columns_aligned():
    lines = render_trace(Problem(["ox 北京 猫 图书馆"], 2), Screen(), token="A").splitlines()
    line_index = next(index for index, line in enumerate(lines) if line.startswith("Doc 1"))
    for word, label in ("北京", "z_B"), ("猫", "z_C"), ("图书馆", "z_D"):
        assert cell_len(lines[line_index].split(word)[0]) == lines[line_index + 1].index(label)


def test_large_step_shows_argmax_old_new_and_remaining_topics():
    steps = trace(make_large_problem(), token="3:17")
    step, text = steps[0], steps.render().split("Top words")[0]
    displayed_topics = [int(k) for k in re.findall(r"p\(z_3:17 = (\d+)\)", text)]
    most_probable_topic = step.weights.index(max(step.weights)) + 1
    assert len(displayed_topics) == 6 and {
        step.old_topic,
        step.new_topic,
        most_probable_topic,
    } <= set(displayed_topics)
    remaining_probability = 1 - sum(step.probabilities[k - 1] for k in displayed_topics)
    displayed_probability = re.search(r"14 other topics +\S+ +(\S+)", text)[1]
    assert float(displayed_probability) == pytest.approx(remaining_probability, abs=5e-4)
    assert f"[{step.word}]" in text and "Doc 4" not in text
    assert f"New assignment for 3:17: {step.new_topic}" in text


def test_u_marker_is_under_the_drawn_interval():
    for step in trace(load(SLIDES, draw="sample"), sweeps=5).render().split("Sampling Token")[1:]:
        bar_line, marker_line, topic = re.search(r"(0 ├.*)\n(.*▲.*)\n.*: (\d)", step).groups()
        assert bar_line[: marker_line.index("▲") + 1].count("┼") + 1 == int(topic)


def test_right_to_left_word_is_isolated():
    lines = render_trace(Problem(["שלום עולם ספר"], 2), Screen()).splitlines()
    neighbors = re.findall("(.)[א-ת]+(.)", "\n".join(lines))
    assert len(neighbors) > 20
    assert all(character in '\u200e"' for pair in neighbors for character in pair)
    line_index = next(index for index, line in enumerate(lines) if line.startswith("Doc 1"))
    assert cell_len(lines[line_index].split("ספר")[0]) == lines[line_index + 1].index("z_C")
