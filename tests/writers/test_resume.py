"""A chain that is saved and resumed after every sweep samples as an uninterrupted one does."""

import gzip
import shutil
from itertools import chain, cycle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lda_trace import Problem, load, trace
from tests.support import DATA, problem_configs

SWEEP_COUNT = 60
BURN_IN_SWEEP_COUNT = 30
SUFFIX_CYCLES = [(".yaml",), (".gz",), (".gz", ".yaml")]

pytestmark = pytest.mark.filterwarnings("ignore:A MALLET state")


def create_problem(seed):
    """Return 400 tokens whose posterior is diffuse, so that most tokens move in every sweep."""
    word_indices = np.random.default_rng(seed).integers(30, size=(20, 20))
    documents = [[f"w{index}" for index in row] for row in word_indices]
    return Problem(documents, 4, alpha=0.5, beta=0.5, seed=seed, count_from=0)


def run_single_sweeps(source, paths, after_save=lambda path: None, **options):
    """Run one sweep for each of `paths` and save it there. Return the state after each sweep."""
    states = []
    for path in paths:
        states.append(trace(source, sweeps=1, show="none", save=path, **options).end())
        after_save(Path(path))
        source = path
    return states


def run_uninterrupted(problem, sweep_count):
    return trace(problem, sweeps=sweep_count, show="none").end()


def remove_footer(path):
    """Compress the state again, which leaves a file such as MALLET writes."""
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes())))


def assert_samples_posterior(states, problem):
    """Check that `states` keep moving, within the log p(w, z) range of an uninterrupted run."""
    sweep_counts = range(BURN_IN_SWEEP_COUNT, SWEEP_COUNT + 1, 2)
    expected = [run_uninterrupted(problem, count).log_joint for count in sweep_counts]
    actual = [state.log_joint for state in states[BURN_IN_SWEEP_COUNT:]]
    assert min(expected) < np.mean(actual) < max(expected)
    assert np.mean(np.not_equal(states[-1].assignments, states[-2].assignments)) > 0.3


@pytest.mark.parametrize("name", ["m.yaml", "m.gz"])
@pytest.mark.parametrize("seed", [0, 7])
def test_sweeps_saved_in_place_equal_one_run(working_directory, name, seed):
    problem = create_problem(seed)
    states = run_single_sweeps(problem, [name] * SWEEP_COUNT)
    assert_samples_posterior(states, problem)
    assert load(name).assignments == run_uninterrupted(problem, SWEEP_COUNT).assignments


@settings(max_examples=40)
@given(
    config=problem_configs(), suffixes=st.sampled_from(SUFFIX_CYCLES), repeats_seed=st.booleans()
)
def test_sweeps_saved_under_new_names_equal_one_run(
    tmp_path_factory, config, suffixes, repeats_seed
):
    directory = tmp_path_factory.mktemp("states")
    problem = Problem(**config).replace(count_from=0)
    paths = [directory / f"{index}{suffix}" for index, suffix in zip(range(4), cycle(suffixes))]
    states = run_single_sweeps(problem, paths, seed=problem.seed if repeats_seed else None)
    expected = run_uninterrupted(problem, len(paths))
    # A .gz omits trailing empty documents, so compare the tokens only.
    assert list(chain(*states[-1].assignments)) == list(chain(*expected.assignments))


def test_states_without_footer_sample_posterior(working_directory):
    problem = create_problem(seed=0)
    paths = [f"{index}.gz" for index in range(SWEEP_COUNT)]
    assert_samples_posterior(run_single_sweeps(problem, paths, remove_footer), problem)


def test_state_from_mallet_is_reproducible_and_resumes_exactly(working_directory):
    source = DATA / "mallet" / "learned-alpha.gz"
    states = run_single_sweeps(source, ["m.gz"] * 5)
    assert states[-1].assignments == run_uninterrupted(source, 5).assignments
    assert load(source, seed=0).seed == 0


def test_mallet_state_resumes_within_sweep(run_cli):
    run_cli("run river.yaml --step --save m.gz", input="g F\n")
    assert load("m.gz").steps_done == 5
    expected = trace("river.yaml", sweeps=2, count_from=0)[5:19]
    assert list(trace("m.gz")) == expected


def test_mallet_state_resumes_only_same_visit(working_directory):
    problem = create_problem(seed=0)
    states = run_single_sweeps(problem, ["1.gz", "2.gz", "3.gz"], visit="0:0-19")
    expected = run_uninterrupted(problem.replace(visit="0:0-19"), 3)
    assert states[-1].assignments == expected.assignments
    assert load("3.gz").steps_done == 0
    trace("3.gz", save="3.gz")
    assert load("3.gz").steps_done == 400
    assert load("3.gz", random_start=True).steps_done == 0


def test_yaml_from_0_2_0_continues_same_chain_in_place(working_directory):
    shutil.copy(DATA / "saved-0.2.0" / "state.yaml", "m.yaml")
    states = run_single_sweeps("m.yaml", ["m.yaml"] * 3)
    assert states[-1].assignments == run_uninterrupted("river.yaml", 8).assignments
    trace("river.yaml", sweeps=9, save="m.yaml")  # the file still identifies its chain


def test_gz_from_0_2_0_continues_in_place_with_new_uniforms(working_directory):
    original_path = DATA / "saved-0.2.0" / "state.gz"
    shutil.copy(original_path, "m.gz")
    assert trace("m.gz")[0].u != trace("m.gz", seed=0)[0].u
    states = run_single_sweeps("m.gz", ["m.gz"] * 3)
    assert states[-1].assignments == run_uninterrupted(original_path, 3).assignments
