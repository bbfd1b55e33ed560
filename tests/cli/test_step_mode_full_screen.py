"""Step mode on a terminal, driven by single keys."""

import json
import re
import runpy
import signal
import sys

import click
import pytest

from lda_trace import load, trace
from lda_trace.cli.step_mode import keyboard
from tests.cli.processes import Terminal
from tests.support import SLIDES, make_large_problem

LEFT = "\x1b[D"
RIGHT = "\x1b[C"
DOWN = "\x1b[B"
PAGE_DOWN = "\x1b[6~"


@pytest.fixture
def start_step_mode(working_directory):
    """A function that starts step mode, and returns its `Terminal` once the header is drawn."""

    def open_terminal(options="", file="slides.yaml", **settings):
        terminal = Terminal(f"run {file} --step {options}", **settings)
        terminal.send_keys("", wait_for="q quit")
        return terminal

    return open_terminal


def test_keys_reveal_frames_in_slide_order(start_step_mode):
    terminal = start_step_mode()
    assert terminal.text.startswith("── The problem and the rule")
    assert "scroll" not in terminal.text
    assert "p(z_i = k | z⁻ⁱ, w)" in terminal.text
    assert "not Gibbs sampling" in terminal.text
    assert "[dog] iron" in terminal.send_keys("\r", wait_for="z_A=1")
    assert "Take A" not in terminal.text
    assert "-dog- iron" in terminal.send_keys("\r", wait_for="z_A=?")
    assert "0.042" not in terminal.text
    assert "0.037" not in terminal.send_keys("\r", wait_for="0.042")
    assert "0.083" not in terminal.send_keys(" ", wait_for="0.037")
    assert "0.257" not in terminal.send_keys(RIGHT, wait_for="0.083")
    assert "0.257" in terminal.send_keys(PAGE_DOWN, wait_for="sum to")
    assert "heaviest" not in terminal.text
    assert "cat [dog]" in terminal.send_keys("\r", wait_for="New assignment for (0, 0): 3")
    assert "z_A=3" in terminal.send_keys("\r", wait_for="Token B")
    terminal.send_keys(LEFT, wait_for="New assignment for (0, 0): 3")
    assert "0.083" not in terminal.send_keys("bbb", wait_for="z_A=?")
    assert "0.037" in terminal.text
    terminal.send_keys("b" * 5, wait_for="The problem and the rule")
    assert terminal.wait_for_exit("q") == 0


def test_counted_tokens_are_highlighted_without_color(start_step_mode):
    terminal = start_step_mode(NO_COLOR="1")
    terminal.send_keys("\r" * 5, wait_for="0.083")

    def get_styled_words(attribute):
        rows = (terminal.screen.buffer[y].values() for y in range(24))
        cells = (cell.data if getattr(cell, attribute) else " " for row in rows for cell in row)
        return "".join(cells).split()

    assert get_styled_words("reverse") == ["cat", "dog", "1", "1"]
    assert get_styled_words("underscore") == ["cat", "cat", "pig", "dog", "iron", "cat", "3", "3"]
    assert get_styled_words("strikethrough") == ["-dog-"]


@pytest.mark.parametrize("draw", ["argmax", "sample"])
def test_every_slides_step_fits_80_by_24(start_step_mode, draw):
    terminal = start_step_mode(f"--draw {draw}")
    for step in trace(SLIDES, draw=draw):
        screen = terminal.send_keys(
            "n", wait_for=f"({step.doc}, {step.position}): {step.new_topic}"
        )
        assert screen.startswith(f"── Sampling Token {step.token}")
        assert screen.endswith("q quit")
        assert screen.count("⎛") == 6
        assert "z_K=" in screen
        assert ("▲" in screen) == (draw == "sample")
    terminal.wait_for_exit("q")


def test_large_problem_step_fits_window(start_step_mode, working_directory):
    trace(make_large_problem(), sweeps=3, save="wide.yaml")
    screen = start_step_mode("--word w7", "wide.yaml").send_keys("n", wait_for="New assignment")
    assert screen.startswith("── Sampling")
    assert "other topics" in screen
    assert "[w7]" in screen


def test_keys_go_to_token_sweep_and_summary(start_step_mode):
    terminal = start_step_mode("--sweeps 3")
    terminal.send_keys("gE\r", wait_for="step 5 of 33")
    terminal.send_keys("g3\r", wait_for="sweep 3, step 23")
    terminal.send_keys("g2:9\x7f2\r", wait_for="step 28")
    terminal.send_keys("g0\r", wait_for="no sweep 0")
    terminal.send_keys("g3\rb", wait_for="sweep 2, step 22")
    terminal.send_keys("p", wait_for="step 21")
    terminal.send_keys("c", wait_for="log p(w, z) = -24.741")
    terminal.send_keys(DOWN * 20, wait_for="Words in each topic")
    terminal.send_keys("?", wait_for="choose this token's topic")
    terminal.send_keys("xb", wait_for="step 33")
    terminal.wait_for_exit("q")


def test_going_past_last_sweep_extends_run_and_plot(start_step_mode, working_directory):
    terminal = start_step_mode("--draw sample --save s.yaml")
    terminal.send_keys("g100\r", wait_for="sweep 100, step 1,090 of 1,100")
    assert re.search(
        r"●.*\n +└─+\n +0 +sweeps +100", terminal.send_keys("c", wait_for="Final state")
    )
    assert terminal.wait_for_exit("q") == 0
    assert load("s.yaml").assignments == trace(SLIDES, draw="sample", sweeps=100).end().assignments


def test_choosing_topic_preserves_layout(start_step_mode):
    terminal = start_step_mode(file="river.yaml")
    before = terminal.send_keys("\r" * 5, wait_for="sum to").splitlines()
    after = terminal.send_keys("t2\r", wait_for="was chosen").splitlines()
    assert [row for row, line in enumerate(before) if "∝" in line] == [
        row for row, line in enumerate(after) if "∝" in line
    ]


def test_choice_survives_navigation_and_discards_later_choices(start_step_mode, working_directory):
    terminal = start_step_mode("--draw sample -o path.jsonl --save end.yaml")
    terminal.send_keys("t7\r", wait_for="Choose from 1 to 3")
    terminal.send_keys("nnnt2\r", wait_for="Topic 2 was chosen")
    terminal.send_keys("pp", wait_for="Token A")
    assert "was chosen" in terminal.send_keys("nn", wait_for="Token C")
    terminal.send_keys("pt1\r", wait_for="(0, 1): 1")
    assert "was chosen" not in terminal.send_keys("n", wait_for="Token C")
    assert terminal.wait_for_exit("\rq") == 0

    _, *steps, end = map(json.loads, (working_directory / "path.jsonl").read_text().splitlines())
    drawn_steps = list(trace(SLIDES, draw="sample"))
    assert [(step["chosen"], step["u"]) for step in steps] == [
        (False, drawn_steps[0].u),
        (True, None),
        (False, drawn_steps[2].u),
    ]
    assert (load("end.yaml").steps_done, load("end.yaml").assignments) == (3, end["assignments"])


@pytest.mark.parametrize(("keys", "status"), [("q", 0), ("\x04", 0), ("\x03", 130), ("g\x03", 130)])
def test_exit_restores_terminal(start_step_mode, keys, status):
    terminal = start_step_mode()
    assert terminal.wait_for_exit(keys) == status
    assert terminal.is_restored


def test_sigterm_restores_terminal(start_step_mode):
    terminal = start_step_mode()
    terminal.process.kill(signal.SIGTERM)
    assert terminal.wait_for_exit() == 143
    assert terminal.is_restored


def test_resize_redraws_page(start_step_mode):
    terminal = start_step_mode()
    terminal.send_keys("nn", wait_for="(0, 1): 3")
    terminal.screen.resize(18, 70)
    terminal.screen.reset()
    terminal.process.setwinsize(18, 70)
    screen = terminal.send_keys("", wait_for="q quit")
    assert screen.startswith("── Sampling Token B")
    assert "0.111" in screen
    assert "⎛" not in screen
    terminal.wait_for_exit("q")


def test_ctrl_c_during_jump_saves_state_reached(start_step_mode):
    terminal = start_step_mode("--draw sample --sweeps 1000000000 --save s.yaml")
    terminal.send_keys("c", wait_for="Running: step")
    assert terminal.wait_for_exit("\x03") == 130
    assert terminal.is_restored
    assert 0 < load("s.yaml").steps_done < 11 * 10**9


def test_ctrl_c_exports_completed_steps(start_step_mode, working_directory):
    terminal = start_step_mode("-o path.md")
    terminal.send_keys("nn", wait_for="(0, 1): 3")
    assert terminal.wait_for_exit("\x03") == 130
    assert (working_directory / "path.md").read_text("utf-8").count("New assignment") == 2


@pytest.mark.parametrize("quit_key", ["q", "\x03"])
def test_ctrl_c_during_export_preserves_saved_state(start_step_mode, working_directory, quit_key):
    terminal = start_step_mode("--draw sample --sweeps 100000 -o path.md --save s.yaml")
    terminal.send_keys("g90001\r", wait_for="sweep 90,001")
    terminal.send_keys("g1\r", wait_for="sweep 1,")
    terminal.send_keys(quit_key, wait_for="left")
    assert (working_directory / "s.yaml").exists()  # it does not wait for the export
    assert terminal.wait_for_exit("\x03") == 130
    assert not (working_directory / "path.md").exists()
    expected = trace(SLIDES, draw="sample", sweeps=90_000, show="none").end()
    assert (load("s.yaml").steps_done, load("s.yaml").assignments) == (
        990_000,
        expected.assignments,
    )


def test_hang_up_exports_and_saves_completed_steps(start_step_mode, working_directory):
    terminal = start_step_mode("-o path.md --save s.yaml")
    terminal.send_keys("t2\r", wait_for="was chosen")
    assert terminal.close_window() in (0, 129)
    assert load("s.yaml").assignments[0][0] == 2
    assert "was chosen" in (working_directory / "path.md").read_text("utf-8")


@pytest.mark.parametrize("prefix", ["\xe0", "\0"], ids=["grey keys", "number pad"])
def test_windows_key_sequences_are_decoded(monkeypatch, prefix):
    sequences = iter([*(prefix + letter for letter in "QIMKHP"), "\r", "\b", "q", "\x04"])
    monkeypatch.setattr(click, "getchar", sequences.__next__)
    monkeypatch.setattr(sys, "platform", "win32")
    with runpy.run_path(keyboard.__file__)["capture_keys"]() as keys:
        assert " ".join(keys) == "right left right left up down enter backspace q"
