"""`trace` as a sequence of steps, its final state, and its `new` argument."""

import tracemalloc
from dataclasses import FrozenInstanceError

import pytest

from lda_trace import Notice, Problem, Step, load, trace
from tests.reference import ReferenceModel
from tests.support import SLIDES


def measure_peak_megabytes(function):
    """Return the most memory that calling `function` allocates at once."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6


def test_trace_is_lazy_sequence_of_frozen_steps():
    steps = trace(load(SLIDES), sweeps=10**12, word="dog")
    assert len(steps) == 2 * 10**12
    assert steps[3].step == 17
    first = next(iter(steps))
    assert isinstance(first, Step)
    assert first == steps[0]
    with pytest.raises(FrozenInstanceError):
        first.new_topic = 1


def test_save_during_iteration_leaves_steps_unchanged(tmp_path):
    steps = trace(SLIDES, draw="sample", sweeps=2)
    iterated_steps = []
    for step in steps:
        steps.save(tmp_path / "end.yaml")
        iterated_steps.append(step)
    assert iterated_steps == list(steps)
    assert load(tmp_path / "end.yaml").assignments == steps.end().assignments
    assert load(tmp_path / "end.yaml").steps_done == 22


def test_end_compares_by_value():
    assert trace(SLIDES).end() == trace(SLIDES, token="A").end() != trace(SLIDES, sweeps=0).end()


def test_iteration_yields_every_step_of_large_corpus():
    steps = trace(Problem(["a b c d e"] * 2001, 2))
    assert len(steps) == sum(1 for _ in steps) == 10_005
    with pytest.warns(Notice, match="No step is traced"):
        assert "Sampling Token" not in steps.render()


def test_end_and_save_use_bounded_memory(tmp_path):
    many_topics = trace(Problem([f"w{n} w{n % 7}" for n in range(10_000)], 200), sweeps=0)
    assert measure_peak_megabytes(lambda: many_topics.end().log_joint) < 25  # the counts take 16
    many_documents = trace(Problem(["a b"] * 30_000, 2), sweeps=0)
    assert measure_peak_megabytes(lambda: many_documents.save(tmp_path / "s.yaml")) < 4


def test_new_samples_only_added_document():
    with pytest.warns(Notice, match='Dropped 2 tokens .* "the"'):
        steps = trace(SLIDES, new="The dog, the CAT.", draw="sample", sweeps=3)
    problem = load(SLIDES)
    model = ReferenceModel(
        [*problem.documents, ["dog", "cat"]], 3, 1, 1, [*problem.assignments, "??"]
    )
    assert [step.new_topic for step in steps] == model.simulate_draws(6, visit=[11, 12])
    end, summary = steps.end(), steps.render().split("A document's topics")[1]
    assert end.assignments[:3] == problem.assignments
    assert "Final state" not in steps.render()
    assert all(f"{proportion:.3f}" in summary for proportion in end.theta[3])
    assert "Doc 1" not in summary


def test_new_starts_new_chain_that_can_be_saved(run_cli, get_cli_error):
    run_cli("run river.yaml --sweeps 3 --save m.yaml")
    assert "step 1 of 2" in run_cli("run m.yaml --new 'loan bank' --save n.yaml").stdout
    assert [(step.step, step.word) for step in trace("n.yaml")] == [(3, "loan"), (4, "bank")]
    assert "an input" in get_cli_error("run m.yaml --new bank --save m.yaml")
    assert "vocabulary" in get_cli_error("run m.yaml --new zebra")
