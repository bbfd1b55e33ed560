"""Prints the Markdown tables of docs/speed.md: `python -m tests.benchmarks [NAME …]`.

Each benchmark runs in an empty temporary directory, and yields the rows of its table, the
headings first. With no names, all benchmarks run.
"""

import sys
import tempfile
from contextlib import chdir

from tests.benchmarks import real_corpora, small_problems

BENCHMARKS = {
    "startup": small_problems.measure_startup,
    "traces": small_problems.measure_long_traces,
    "formats": small_problems.measure_exports,
    "page": small_problems.measure_page_load,
    "keys": small_problems.measure_key_latency,
    "checking": small_problems.measure_check_and_posterior,
    "marking": small_problems.measure_grading,
    "sampler": real_corpora.measure_compiled_sampler,
    "plain": real_corpora.measure_sampler_without_numba,
    "process": real_corpora.measure_training_from_text,
    "why": real_corpora.measure_why_queries,
    "growth": real_corpora.measure_corpus_scaling,
}


def print_table(rows):
    """Print each of `rows` as soon as it is measured, as a row of a Markdown table."""
    for row_index, row in enumerate(rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
        if row_index == 0:
            print("| ---" * len(row), "|")


if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n{name}\n")
        with tempfile.TemporaryDirectory() as working_directory, chdir(working_directory):
            print_table(BENCHMARKS[name]())
