"""The program as a whole: imports, help, examples, console setup and signals."""

import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from lda_trace import load, trace
from tests.cli.processes import Terminal
from tests.support import FIXTURES, PROGRAM


@pytest.mark.parametrize(
    ("command", "excluded_modules"),
    [
        ("--help", "numpy rich yaml"),
        ("run slides.yaml --sweeps 99 --show last", "numba regex lda_trace.checking"),
    ],
)
def test_command_does_not_import_unneeded_modules(working_directory, command, excluded_modules):
    python = [sys.executable, "-X", "importtime", "-m", "lda_trace"]
    process = subprocess.run(
        [*python, *command.split()], capture_output=True, text=True, check=True
    )
    imported = set(re.findall(r"\| +([\w.]+)$", process.stderr, re.MULTILINE))
    assert "click" in imported
    assert not imported & set(excluded_modules.split())


def test_example_lists_and_prints_fixtures(run_cli, get_cli_error):
    listing = run_cli("example").stdout
    for path in FIXTURES.iterdir():
        assert path.stem in listing
        assert run_cli(f"example {path.stem}").stdout == path.read_text("utf-8")
    assert "slides" in get_cli_error("example slide")


def test_run_help_lists_basic_options_first(run_cli):
    first_screen = "\n".join(run_cli("run --help").stdout.splitlines()[:23])
    assert all(option in first_screen for option in ("--step", "--export", "--sweeps", "--token"))
    assert "--stopwords" not in first_screen


def test_windows_console_escape_codes_are_enabled(monkeypatch, run_cli):
    calls = []
    colorama = SimpleNamespace(just_fix_windows_console=lambda: calls.append("on"))
    monkeypatch.setitem(sys.modules, "colorama", colorama)
    monkeypatch.setattr(sys, "platform", "win32")
    run_cli("example")
    assert calls == ["on"]


@pytest.mark.parametrize("module_name", ["click", "lda_trace.cli.run", "numpy", "datetime", "yaml"])
def test_interrupt_during_import_prints_nothing(working_directory, module_name):
    script = f"""import runpy, signal, sys
def interrupt_import(event, arguments):
    if event == "import" and arguments[0] == {module_name!r}:
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt_import)
runpy.run_module("lda_trace", run_name="__main__")"""
    result = subprocess.run([PROGRAM[0], "-c", script, "run", "slides.yaml"], capture_output=True)
    assert result.returncode in (130, -signal.SIGINT)
    assert result.stderr == b""


def test_ctrl_c_during_export_saves_state_and_preserves_file(preserved_file):
    terminal = Terminal("run river.yaml --sweeps 10000000 -o old.md --force --save s.yaml")
    assert re.search(r"sweep [\d,]+ of 10,000,000", terminal.send_keys("", wait_for="left"))
    assert terminal.wait_for_exit("\x03") == 130
    assert terminal.is_restored
    saved = load("s.yaml")
    expected = trace("river.yaml", sweeps=10**7)[saved.steps_done]
    assert saved.steps_done > 0
    assert trace(saved)[0] == expected


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("options", ["--show none", "-o old.md --force"])
def test_repeated_signal_saves_state(preserved_file, stop_signal, options):
    terminal = Terminal(f"run river.yaml --sweeps 10000000000 --save s.yaml {options}")
    terminal.send_keys("", wait_for="left")
    terminal.process.kill(stop_signal)
    terminal.process.kill(stop_signal)
    assert terminal.wait_for_exit() in (
        128 + stop_signal,
        None,
    )  # the second may end it once it has saved
    saved = load("s.yaml")
    assert saved.steps_done
    assert trace(saved)[0] == trace("river.yaml", sweeps=10**10)[saved.steps_done]


@pytest.mark.parametrize(
    ("options", "keys", "wait_for"),
    [("--show none", "", "left"), ("--step", "nn", "(0, 1)"), ("--step", "c", "Running")],
)
def test_hang_up_saves_state(working_directory, options, keys, wait_for):
    terminal = Terminal(f"run river.yaml --sweeps 10000000000 --save s.yaml {options}")
    terminal.send_keys("", wait_for="q quit" if keys else wait_for)
    terminal.send_keys(keys, wait_for=wait_for)
    assert terminal.close_window() in (0, 129)
    assert load("s.yaml").steps_done >= 2
