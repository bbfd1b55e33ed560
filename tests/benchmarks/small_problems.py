"""Benchmarks of the commands that a class uses, on small problems.

Each `measure_` function yields the rows of one table.
"""

import json
import sys
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import pexpect

from lda_trace import Problem, trace
from tests.benchmarks import peers
from tests.benchmarks.timing import (
    compare_commands,
    make_cli_command,
    make_peer_command,
    measure_calls,
    measure_processes,
)
from tests.checking.diagnosis.programs import generate_output
from tests.checking.grading.simulated_students import write_class
from tests.support import DATA, FIXTURES, SLIDES, launch_chromium

SAMPLE_SLIDES = f"run {SLIDES} --draw sample"
STEPS_PER_SWEEP = 11  # the number of tokens in the slides' problem


def measure_startup():
    """Compare short commands with the time that Python needs to import NumPy."""
    commands = {
        "`import numpy`": [sys.executable, "-c", "import numpy"],
        "`--help`": make_cli_command("--help"),
        "`run` on the slides": make_cli_command(f"run {SLIDES}"),
        "`posterior` on the slides": make_cli_command(f"posterior {SLIDES}"),
    }
    yield from compare_commands(commands, rounds=15)


def measure_long_traces():
    """Compare long traces with a script that prints a rich `Table` for each step."""
    commands = {
        "NumPy and a rich Table, 10,010 steps": make_peer_command(peers.print_rich_tables, 10_010)
    }
    for sweep_count in 910, 9_100:
        for output_format in "terminal", "markdown":
            label = f"{output_format}, {STEPS_PER_SWEEP * sweep_count:,} steps"
            arguments = f"{SAMPLE_SLIDES} --sweeps {sweep_count} --format {output_format}"
            commands[label] = make_cli_command(arguments)
    yield from compare_commands(commands, rounds=1)


def measure_exports():
    """Time a short and a long export in each file format."""
    suffixes = "md", "txt", "jsonl", "tex", "html"
    yield "steps", *(f"`.{suffix}`" for suffix in suffixes)
    for step_count, options in (STEPS_PER_SWEEP, ""), (1000, "--token A-J --sweeps 100"):
        commands = [
            make_cli_command(f"{SAMPLE_SLIDES} {options} -o out.{suffix}") for suffix in suffixes
        ]
        measurements = measure_processes(*commands)
        yield f"{step_count:,}", *(f"{seconds:.3f} s" for seconds, _ in measurements)


def measure_page_load():
    """Time Chromium from opening an HTML export to displaying its last step."""
    yield "steps", "MB", "seconds"
    with launch_chromium() as browser:
        for sweep_count in 1, 91, 454:
            step_count = STEPS_PER_SWEEP * sweep_count
            path = Path(f"{sweep_count}.html").absolute()
            trace(SLIDES, draw="sample", sweeps=sweep_count, export=path)
            url = f"{path.as_uri()}#step-{step_count}"
            [seconds] = measure_calls(partial(display_page, browser, url), rounds=3)
            yield f"{step_count:,}", f"{path.stat().st_size / 1e6:.1f}", f"{seconds:.2f}"


def display_page(browser, url):
    """Open `url` in a new tab, and take a screenshot, which waits until the page is painted."""
    with browser.new_page() as page:
        page.goto(url)
        page.screenshot()


def measure_key_latency():
    """Time step mode from a key press to the end of the redraw, early and late in a long run."""
    keys = "\r", "b", "n", "p"
    yield "near step", "Enter", "back", "`n`", "`p`"
    for sweep_number in 2, 9_092:
        program, *arguments = make_cli_command(f"{SAMPLE_SLIDES} --sweeps 10000 --step")
        terminal = pexpect.spawn(program, arguments, dimensions=(24, 80))
        terminal.delaybeforesend = terminal.delayafterread = None
        measure_redraw(terminal, "")  # Wait for the first screen.
        measure_redraw(terminal, f"g{sweep_number}\r")
        latencies_by_key = {key: [] for key in keys}
        for _ in range(9):
            for key in keys:
                seconds = median(measure_redraw(terminal, key) for _ in range(10))
                latencies_by_key[key].append(seconds)
        terminal.close()
        cells = (f"{1000 * median(latencies):.1f} ms" for latencies in latencies_by_key.values())
        yield f"{STEPS_PER_SWEEP * (sweep_number - 1):,}", *cells


def measure_redraw(terminal, keys):
    """Send `keys`, and return the seconds until the key hints, which end a screen, appear."""
    start_time = perf_counter()
    terminal.send(keys)
    terminal.expect_exact("q quit")
    return perf_counter() - start_time


def measure_check_and_posterior():
    """Compare `check` of several logs, and `posterior` near its size limit, with a JSON export."""
    write_sampler_logs()
    trace(Problem(["a b c a b"], 21), sweeps=0, save="many-topics.yaml")
    trace(Problem(["a b c d e f a b c d e"] * 2, 2), sweeps=0, save="many-tokens.yaml")
    check_diagnostic = f"check {FIXTURES / 'diagnostic.yaml'}"
    arguments_by_label = {
        "export 10,010 steps as JSON": f"{SAMPLE_SLIDES} --sweeps 910 -o out.jsonl",
        "`check` them": f"check {SLIDES} exact.jsonl",
        "`check` them at 3 decimals": f"check {SLIDES} rounded.jsonl",
        "`check` 10,005 printed steps, shuffled": f"{check_diagnostic} shuffled.txt",
        "`check` 460 that are right": f"{check_diagnostic} correct.txt",
        "`check` 460 with a known mistake": f"{check_diagnostic} known-mistake.txt",
        "`check` 460 with an unknown one": f"{check_diagnostic} unknown-mistake.txt",
        "`posterior`, 21⁵ = 4.1 million states": "posterior many-topics.yaml",
        "`posterior`, 2²² = 4.2 million states": "posterior many-tokens.yaml",
    }
    commands = {
        label: make_cli_command(arguments) for label, arguments in arguments_by_label.items()
    }
    yield from compare_commands(commands, rounds=3)


def write_sampler_logs():
    """Write the logs that `measure_check_and_posterior` checks, in the working directory."""
    result = trace(SLIDES, draw="sample", sweeps=910)
    result.export("exact.jsonl")
    rounded_records = (
        {"probabilities": [round(p, 3) for p in step.probabilities], "new_topic": step.new_topic}
        for step in result
    )
    Path("rounded.jsonl").write_text("\n".join(map(json.dumps, rounded_records)))
    Path("shuffled.txt").write_text(generate_output(order="shuffled", sweeps=435))
    bug_by_file_name = {
        "correct.txt": "",
        "known-mistake.txt": "V is 7",
        "unknown-mistake.txt": "z of the token before",
    }
    for file_name, bug in bug_by_file_name.items():
        Path(file_name).write_text(generate_output(bug=bug, order="by matrix"))


def measure_grading():
    """Compare grading 200 submissions with grading one."""
    problem_path = DATA / "variants.yaml"
    write_class(problem_path, Path("answers"))
    commands = {
        label: make_cli_command(f"check {problem_path} {path} --same-draws")
        for label, path in (("one file", "answers/student-0000.yaml"), ("200 files", "answers"))
    }
    yield from compare_commands(commands)
