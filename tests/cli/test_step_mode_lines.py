"""Step mode driven by lines of commands, and the files that it then writes."""

import re

import pytest

from lda_trace import load
from tests.cli.processes import Terminal


def test_piped_commands_append_each_frame(run_cli):
    output = run_cli("run slides.yaml --step", input="\n" * 6 + "\r\nt 2\ng E\n?\n").stdout
    assert re.findall(r"Token (\w)", output) == list("ABE")
    assert "\x1b" not in output
    expected_order = (
        "z_A=1",
        "z_A=?",
        "0.042",
        "0.037",
        "0.083",
        "0.257",
        "z_A=3",
        "(0, 0): 3",
        "(0, 1): 2",
    )
    assert sorted(expected_order, key=output.index) == list(expected_order)
    assert "go back" in output


def test_first_command_applies_to_first_token(run_cli):
    output = run_cli("run slides.yaml --step", input="t 2\n").stdout
    assert output.startswith("── The problem and the rule")
    assert "(0, 0): 2" in output


def test_stepping_prints_same_results_as_plain_run(run_cli):
    def find_result_lines(text):
        return re.findall(r"p\(z_.*█.*|New assignment.*|log p.*", text)

    plain = run_cli("run river.yaml --sweeps 3").stdout
    stepped = run_cli("run river.yaml --sweeps 3 --step", input="\n" * 6 * 42).stdout
    assert find_result_lines(plain) == find_result_lines(stepped)
    assert len(find_result_lines(plain)) > 2 * 42


def test_dumb_terminal_uses_line_mode(working_directory):
    terminal = Terminal("run slides.yaml --step", TERM="dumb")
    assert terminal.wait_for_exit("oops\nn\nq\n") == 0
    assert "not a command" in terminal.raw_output
    assert "Token B" in terminal.raw_output
    assert "\x1b" not in terminal.raw_output


@pytest.mark.parametrize("command", ["x", "t", "t 9", "g Z", "nn"])
def test_invalid_piped_command_reports_line_number(run_cli, working_directory, command):
    result = run_cli("run slides.yaml --step -o a.md", status=2, input=f"n\n{command}\n")
    assert "standard input, line 2" in result.stderr
    assert not (working_directory / "a.md").exists()


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [("uniforms.yaml", "draw list ends with sweep 1"), ("slides.yaml -o d.tex", "beamer is 1,000")],
)
def test_unreachable_sweep_is_rejected(run_cli, options, expected_message):
    assert expected_message in run_cli(f"run {options} --step", status=2, input="g 100\n").stderr


def test_previous_at_first_token_completes_no_step(run_cli):
    assert (
        "No step was completed"
        in run_cli("run slides.yaml --step --save s.yaml", input="p\n").stderr
    )


def test_nothing_is_written_without_completed_step(run_cli, working_directory):
    result = run_cli("run slides.yaml --step -o a.md --save a.yaml", input="\n\n")
    assert "nothing was written" in result.stderr
    assert not list(working_directory.glob("a.*"))


def test_choice_at_untraced_token_is_saved(run_cli):
    run_cli("run slides.yaml --step --token K --save s.yaml", input="g E\nt 2\n")
    assert load("s.yaml").assignments[1] == [2, 3, 1]


def test_going_back_preserves_completed_steps(run_cli, working_directory):
    run_cli("run slides.yaml --step --export s.md --save s.yaml", input="t 2\nc\ng 1\nq\n")
    exported = (working_directory / "s.md").read_text("utf-8")
    assert exported.count("New assignment") == 11
    assert "Topic 2 was chosen" in exported
    assert load("s.yaml").steps_done == 11
    assert load("s.yaml").assignments[0][0] == 2


def test_choice_discards_later_steps(run_cli):
    run_cli("run slides.yaml --step --save s.yaml", input="c\ng C\nt 1\np\n")
    assert (load("s.yaml").steps_done, load("s.yaml").assignments[0]) == (3, [3, 3, 1, 1])


@pytest.mark.parametrize(("keys", "expected_steps_done"), [("g E\n", 4), ("", 10)])
def test_untraced_steps_are_saved_without_replacing_export(
    run_cli, working_directory, keys, expected_steps_done
):
    run_cli("run slides.yaml -o s.md")
    before = (working_directory / "s.md").read_bytes()
    run_cli("run slides.yaml --step --token K --save s.yaml -o s.md", input=keys)
    assert load("s.yaml").steps_done == expected_steps_done
    assert (working_directory / "s.md").read_bytes() == before
