"""Output to terminals, and to pipes and files that are closed or full."""

import os
import re
import subprocess

import pytest

from lda_trace import load, trace
from tests.cli.processes import Terminal, run_in_shell
from tests.support import PROGRAM, SLIDES


@pytest.mark.parametrize("options", ["", "--format json"])
def test_closed_pipe_ends_run_silently(working_directory, options):
    process = run_in_shell(f"run slides.yaml --sweeps 100000000 {options} | head -n 1")
    assert (process.returncode, process.stderr, process.stdout.count("\n")) == (0, "", 1)


def test_closed_pipe_still_saves_final_state(working_directory):
    assert run_in_shell("run slides.yaml --sweeps 500 --save s.yaml | head -n 1").returncode == 0
    assert load("s.yaml").steps_done == 5500


@pytest.mark.parametrize("reader", ["head -n 1", "true"])
def test_closed_pipe_ends_step_mode(working_directory, reader):
    process = run_in_shell(
        f"run slides.yaml --step --sweeps 100000000 < <(yes '') | {reader}", timeout=60
    )
    assert (process.returncode, process.stderr) == (0, "")


def test_closed_windows_pipe_still_saves_final_state(working_directory):
    script = """import errno, io, sys
class Closed(io.TextIOWrapper):
    def write(self, text):
        raise OSError(errno.EINVAL, "Invalid argument")
sys.stdout = Closed(sys.stdout.buffer)
from lda_trace.__main__ import main
main()"""
    subprocess.run([PROGRAM[0], "-c", script, "run", "slides.yaml", "--save", "s.yaml"], check=True)
    assert load("s.yaml").steps_done == 11


@pytest.mark.parametrize(
    "command", ["run slides.yaml", "example slides", "--help", "run --help", "--version"]
)
def test_full_stdout_reports_error(working_directory, command):
    process = run_in_shell(f"{command} > /dev/full")
    assert process.returncode == 2
    assert re.fullmatch("Error: .*No space left.*\n", process.stderr)


@pytest.mark.parametrize("redirection", [">&-", "--step <&-", "2>&-"])
def test_closed_standard_stream_is_ignored(working_directory, redirection):
    process = run_in_shell(f"run slides.yaml {redirection}")
    assert (process.returncode, process.stderr) == (0, "")


def test_stdout_is_utf8_despite_cp1252_setting(working_directory):
    process = run_in_shell("run slides.yaml", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert process.stdout == trace(SLIDES).render()


@pytest.mark.parametrize(
    ("environment", "has_color"),
    [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_color_follows_environment(working_directory, environment, has_color):
    terminal = Terminal("run slides.yaml", **environment)
    assert terminal.wait_for_exit() == 0
    assert "0.042" in terminal.raw_output
    assert ("38;" in terminal.raw_output) == has_color
