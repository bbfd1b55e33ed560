"""Timing of processes and of function calls.

The speed of a machine drifts, so the candidates alternate within one run, and the result for each
is its minimum over several rounds.
"""

import shlex
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

LDA_TRACE_EXECUTABLE = str(Path(sys.executable).with_name("lda-trace"))
PEERS_SCRIPT = str(Path(__file__).with_name("peers.py"))

# Runs the command in its arguments, and prints the seconds and the peak memory in KiB. It is a
# separate, small process, because Linux starts a child's peak memory at the size of its parent.
MEASUREMENT_SCRIPT = """
import resource, subprocess, sys, time
start_time = time.perf_counter()
process = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
seconds = time.perf_counter() - start_time
allowed_statuses = (0, 1) if "check" in sys.argv else (0,)  # 1 means that it found a mistake.
assert process.returncode in allowed_statuses, (sys.argv[1:], process.returncode)
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Measurement(NamedTuple):
    """The wall-clock time and the peak memory of one process."""

    seconds: float
    megabytes: int


def make_cli_command(arguments):
    """Return the command that runs `lda-trace` with the shell-style string `arguments`."""
    return [LDA_TRACE_EXECUTABLE, *shlex.split(arguments)]


def make_peer_command(function, *arguments):
    """Return the command that calls `function`, from peers.py, in a new process."""
    return [sys.executable, PEERS_SCRIPT, function.__name__, *map(str, arguments)]


def compare_commands(command_by_label, rounds=5):
    """Yield the rows of a table that compares each command with the first."""
    measurements = measure_processes(*command_by_label.values(), rounds=rounds)
    baseline_seconds = measurements[0].seconds
    yield "", "seconds", "× the first", "MB"
    for label, (seconds, megabytes) in zip(command_by_label, measurements, strict=True):
        yield label, f"{seconds:.3f}", f"{seconds / baseline_seconds:.2f}", megabytes


def measure_processes(*commands, rounds=5):
    """Return the `Measurement` of the fastest run of each command."""
    return _measure_alternately(_measure_process, commands, rounds)


def measure_calls(*functions, rounds=5):
    """Return the seconds of the fastest call of each function."""
    return _measure_alternately(_measure_call, functions, rounds)


def _measure_alternately(measure, candidates, rounds):
    """Return the minimum of `measure(candidate)` over `rounds` rounds, for each candidate."""
    results_by_round = [[measure(candidate) for candidate in candidates] for _ in range(rounds)]
    return [min(results) for results in zip(*results_by_round, strict=True)]


def _measure_process(command):
    output = subprocess.check_output([sys.executable, "-c", MEASUREMENT_SCRIPT, *command])
    seconds, kibibytes = output.split()
    return Measurement(float(seconds), round(int(kibibytes) * 1024 / 1e6))


def _measure_call(function):
    start_time = perf_counter()
    function()
    return perf_counter() - start_time
