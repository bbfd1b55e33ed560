"""The options of `lda-trace run`."""

import json
import re

import pytest

from lda_trace import load
from tests.cli.processes import Terminal


@pytest.fixture
def write_corpus(working_directory):
    """A function that writes `token_count` tokens, and returns the arguments that run them."""

    def write_text_file(token_count):
        line_count, remainder = divmod(token_count, 4)
        (working_directory / "t.txt").write_text("a b c d\n" * line_count + "e " * remainder)
        return "t.txt --topics 2"

    return write_text_file


@pytest.mark.parametrize(
    ("options", "expected_steps"),
    [
        ("--sweeps 0", []),
        ("--sweeps 3 --show none", []),
        ("--sweeps 3 --show last --token b", [24]),
        ("--sweeps 4 --show 2-3 --token 2:1", [16, 27]),
        ("--token C-E --token K", [3, 4, 5, 11]),
        ("--doc 2 --doc 3 --word dog --word pig", [6, 10]),
        ("--token 3:2-4", [9, 10, 11]),
        ("--count-from 0 --token 2:1", [9]),
    ],
)
def test_filters_select_traced_steps(run_cli, options, expected_steps):
    lines = run_cli(f"run slides.yaml --format json {options}").stdout.splitlines()
    start, *traced, end = map(json.loads, lines)
    assert (start["type"], end["type"]) == ("start", "end")
    assert [record["step"] for record in traced] == expected_steps


def test_options_override_problem_file(run_cli, working_directory):
    (working_directory / "seven.yaml").write_text(
        (working_directory / "slides.yaml").read_text("utf-8") + "seed: 7\n"
    )
    run_cli("run seven.yaml --draw sample --save a.yaml")
    run_cli("run seven.yaml --draw sample --seed 0 --save b.yaml")
    assert (load("a.yaml").assignments[0], load("b.yaml").assignments[0]) == (
        [3, 3, 3, 2],
        [3, 2, 1, 1],
    )
    output = run_cli("run slides.yaml --topics 4 --alpha '1 2 3 1/3' --beta 1e-4 --digits 5").stdout
    assert "α = (1, 2, 3, 1/3)" in output
    assert "0 + 0.00010" in output


def test_topics_option_accepts_names(run_cli):
    assert "p(z_A = farm)" in run_cli("run slides.yaml --topics food,metal,farm").stdout


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("missing.yaml", "missing.yaml: No such file"),
        ("slides.yaml --token Z", "from A to K"),
        ("slides.yaml --token 1:9", "Doc 1 has 4 tokens"),
        ("slides.yaml --token F-C", "Write C-F"),
        ("slides.yaml --doc 4", "from 1 to 3"),
        ("slides.yaml --word hamberger", 'Did you mean "hamburger"'),
        ("slides.yaml --doc 3 --word dog", "narrow one another"),
        ("slides.yaml --show 2", "sweeps 1 to 1"),
        ("slides.yaml --show some", "all, last, none"),
        ("slides.yaml --sweeps -1", "--sweeps"),
        ("slides.yaml --topics 2", "line 12: assignments has topic 3, but the topics are 1 to 2"),
        ("slides.yaml --alpha 0,5", "Error: --alpha has a decimal comma"),
        ("slides.yaml --count-from 70000", "Error: --count-from needs"),
        ("slides.yaml --topics 0", "Error: --topics needs"),
        ("slides.yaml --digits 99", "0 to 20"),
        ("uniforms.yaml --sweeps 2", "has 6 left"),
        ("slides.yaml -o trace.pdf", "--format"),
        ("slides.yaml --save state.json", ".yaml"),
        ("slides.yaml -o nowhere/trace.md", "directory does not exist"),
        ("slides.yaml -o . --format json", "is a directory"),
        ("slides.yaml -o a.yaml --format json --save ./a.yaml", "same file"),
        ("slides.yaml --step --worksheet", "Leave one out"),
        ("slides.yaml --step --sweeps 0", "no step"),
    ],
)
def test_invalid_option_reports_error_and_writes_nothing(
    get_cli_error, working_directory, command, expected_message
):
    before = sorted(working_directory.iterdir())
    assert expected_message in get_cli_error(f"run {command}")
    assert sorted(working_directory.iterdir()) == before


@pytest.mark.parametrize("option", ["--save", "--export", "--new", "--stopwords"])
def test_single_use_option_rejects_second_value(get_cli_error, option):
    assert f"{option} is given 2 times" in get_cli_error(
        f"run slides.yaml {option} a.md {option} b.md"
    )


@pytest.mark.parametrize(
    "options",
    ["--seed 3", "--drop-top 1", "--format json --digits 2", "--show none --word dog"],
)
def test_ineffective_option_prints_note(run_cli, options):
    assert re.fullmatch(r"Note: .* no effect.*\n", run_cli(f"run slides.yaml {options}").stderr)


def test_plain_run_prints_nothing_on_stderr(run_cli):
    assert run_cli("run slides.yaml --draw sample --seed 3").stderr == ""


def test_long_run_without_numba_suggests_installing_it(run_cli, monkeypatch):
    monkeypatch.setattr("lda_trace.kernel.runner.find_spec", lambda name: None)
    result = run_cli("run slides.yaml --sweeps 9999999 --token A --step", input="q")
    assert '".[fast]"' in result.stderr


def test_undecodable_file_name_becomes_valid_title(run_cli, working_directory):
    (working_directory / "caf\udce9.txt").write_text("a b")
    run_cli(["run", "caf\udce9.txt", "--topics", "2", "--save", "s.yaml"])
    assert load("s.yaml").title == "caf?.txt"


@pytest.mark.parametrize(("answer", "status"), [("y\n", 0), ("\n", 2)])
def test_long_trace_needs_confirmation_on_terminal(working_directory, answer, status):
    terminal = Terminal("run slides.yaml --sweeps 91 --format json")
    screen = terminal.send_keys("", wait_for="[y/N]")
    assert "1,001 steps" in screen
    assert "--token" in screen
    assert terminal.wait_for_exit(answer) == status
    assert ("weights" in terminal.raw_output) == (status == 0)


@pytest.mark.parametrize(
    ("token_count", "options", "expected_step_count"),
    [
        (10_000, "", 10_000),
        (10_001, "", 0),
        (10_001, "--sweeps 3", 0),
        (10_001, "--show all", 10_001),
        (10_001, "--word e", 1),
        (10_001, "--doc 2", 4),
        (10_001, "--token 1:1-3", 3),
    ],
)
def test_large_corpus_is_traced_only_with_filter(
    run_cli, write_corpus, token_count, options, expected_step_count
):
    result = run_cli(f"run {write_corpus(token_count)} {options} --format json")
    assert len(result.stdout.splitlines()) == expected_step_count + 2
    assert ("--token 1:1" in result.stderr) == (expected_step_count == 0)


def test_large_corpus_summary_exports_in_every_format(run_cli, write_corpus):
    for suffix in "md", "tex", "html", "txt":
        assert "Wrote the summary" in run_cli(f"run {write_corpus(10_001)} -o t2.{suffix}").stderr
    assert "Token 1:1" in run_cli(f"run {write_corpus(10_001)} --step", input="q").stdout


def test_step_mode_enforces_format_step_limit(get_cli_error, write_corpus):
    assert "the limit for beamer" in get_cli_error(f"run {write_corpus(10_001)} --step -o deck.tex")


def test_summary_warns_if_model_is_untrained(run_cli, write_corpus):
    def has_untrained_warning(command):
        return "not trained yet" in " ".join(run_cli(f"run {command} --show none").stdout.split())

    assert has_untrained_warning(f"{write_corpus(100)} --sweeps 0")
    assert has_untrained_warning(f"{write_corpus(100)} --sweeps 48 --save m.yaml")
    assert has_untrained_warning("m.yaml")
    assert not has_untrained_warning("m.yaml --sweeps 2 --save m.gz")
    assert "--drop-top" in run_cli(f"run {write_corpus(100)} --show none").stdout
    assert not has_untrained_warning("m.gz")
    assert not has_untrained_warning("slides.yaml")
