"""Every way to run a chain reaches the same state: traced, by the kernel, resumed or by seeking."""

from dataclasses import asdict
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lda_trace import Problem, load, sampler, trace
from lda_trace.kernel import runner
from lda_trace.model.chain import Chain
from tests.reference import ReferenceModel
from tests.support import SLIDES, make_large_problem, problem_configs


def run_untraced(problem, step_count, *, use_compiled_kernel):
    """Return z after `step_count` steps of the kernel, and check the counts."""
    chain = Chain(problem)
    if use_compiled_kernel:
        chain.kernel.compile_if_faster(10**12)
    assert chain.kernel.is_compiled == use_compiled_kernel
    chain.advance_to(step_count)
    assert_counts_match_z(chain)
    return chain.state.z.tolist()


def apply_draws(initial_z, new_topics):
    """Return z after steps that drew `new_topics`, which count from 1."""
    z = list(initial_z)
    for step_index, topic in enumerate(new_topics):
        z[step_index % len(z)] = topic - 1
    return z


def assert_counts_match_z(chain):
    corpus = chain.problem.corpus
    state = chain.state
    doc_topic = np.zeros_like(state.doc_topic)
    word_topic = np.zeros_like(state.word_topic)
    for doc, word, k in zip(corpus.doc_ids, corpus.word_ids, state.z, strict=True):
        doc_topic[doc, k] += 1
        word_topic[word, k] += 1
    assert (state.doc_topic == doc_topic).all()
    assert (state.word_topic == word_topic).all()
    assert (state.topic_total == word_topic.sum(axis=0)).all()


@given(config=problem_configs(max_topics=12), draw=st.sampled_from(["sample", "argmax"]))
def test_traced_and_untraced_steps_match_reference(use_compiled_kernel, config, draw):
    model = ReferenceModel(**config)
    problem = Problem(**config, draw=draw)
    step_count = 2 * len(model.tokens)
    expected_topics = model.simulate_draws(step_count, argmax=draw == "argmax")
    assert [step.new_topic for step in trace(problem, sweeps=2)] == expected_topics
    expected_z = apply_draws(model.initial_z, expected_topics)
    assert run_untraced(problem, step_count, use_compiled_kernel=use_compiled_kernel) == expected_z


@given(config=problem_configs(max_topics=10), data=st.data())
def test_u_on_or_near_boundary_draws_exact_topic(use_compiled_kernel, config, data):
    model = ReferenceModel(**config)
    z = list(model.initial_z)
    uniforms = []
    for token in range(len(z)):
        boundaries = list(accumulate(model.compute_conditional(z, token), initial=Fraction(0)))
        offset = data.draw(st.sampled_from([0, 1, -1])) * Fraction(1, 10**40)
        u = (data.draw(st.sampled_from(boundaries)) + offset) % 1
        uniforms.append(u)
        z[token] = sum(boundary <= u for boundary in boundaries[1:])
    problem = Problem(**config, draw={"uniforms": uniforms})
    assert [step.new_topic - 1 for step in trace(problem)] == z
    assert run_untraced(problem, len(z), use_compiled_kernel=use_compiled_kernel) == z


@pytest.mark.parametrize("topic_count", [3, 20, 37, 300])
def test_kernel_matches_traced_steps_with_many_topics(use_compiled_kernel, topic_count):
    problem = make_large_problem(topic_count)
    new_topics = [step.new_topic for step in trace(problem, sweeps=3)]
    expected_z = apply_draws(problem.initial_z, new_topics)
    assert (
        run_untraced(problem, len(new_topics), use_compiled_kernel=use_compiled_kernel)
        == expected_z
    )


@pytest.mark.parametrize("topic_count", [2, 16, 17, 64, 65, 200])
@pytest.mark.parametrize("prior", ["1e-12", "0.01", "1e12"])
def test_float32_rounding_never_changes_draw(use_compiled_kernel, topic_count, prior):
    """Each u is about as near to a boundary as float32 can resolve, or nearer."""
    problem = make_large_problem(topic_count).replace(alpha=prior, beta=prior, visit="1:1-4:30")
    expected_chain = Chain(problem)
    generator = np.random.default_rng(topic_count)
    uniforms = []
    for step_index in range(120):
        expected_chain.choose_topic(step_index, 0)  # any topic: only the probabilities are needed
        boundaries = np.cumsum(expected_chain.take_step().probabilities)
        boundary = generator.choice(boundaries)
        offset = generator.choice([-1, 1]) * 10 ** generator.uniform(-10, -4)
        u = (boundary + offset) % 1
        uniforms.append(u)
        expected_chain.choose_topic(step_index, int(np.searchsorted(boundaries, u)))
        expected_chain.seek_to(step_index + 1)

    problem_with_uniforms = problem.replace(draw={"uniforms": uniforms})
    z = run_untraced(problem_with_uniforms, 120, use_compiled_kernel=use_compiled_kernel)
    assert z == expected_chain.state.z.tolist()


@given(problem_configs())
def test_take_step_keeps_counts_consistent(config):
    chain = Chain(Problem(**config))
    for _ in range(len(chain.state.z) + 3):
        chain.take_step()
        assert_counts_match_z(chain)


@given(problem_configs())
def test_filtering_and_resuming_change_no_draw(tmp_path, config):
    problem = Problem(**config)
    all_steps = [asdict(step) for step in trace(problem, sweeps=4)]

    word = all_steps[0]["word"]
    filtered_steps = [asdict(step) for step in trace(problem, sweeps=4, show="2-3", word=word)]
    assert filtered_steps == [
        step for step in all_steps if step["word"] == word and step["sweep"] in (2, 3)
    ]

    trace(problem, sweeps=3, show="none", save=tmp_path / "saved.yaml", force=True)
    resumed_steps = [asdict(step) for step in trace(load(tmp_path / "saved.yaml"))]
    assert resumed_steps == [step for step in all_steps if step["sweep"] == 4]


@given(st.lists(st.integers(0, 3000), max_size=6))
def test_seek_to_reaches_same_state_in_any_order(targets):
    problem = load(SLIDES, draw="sample")
    chain = Chain(problem)
    for target in targets:
        chain.seek_to(target)
        assert chain.state.z.tolist() == run_untraced(problem, target, use_compiled_kernel=False)
        assert_counts_match_z(chain)


def test_seek_to_replays_few_steps_and_keeps_few_checkpoints():
    chain = Chain(load(SLIDES, draw="sample"))
    chain.seek_to(100_000)
    progress_values = []
    chain.on_progress = progress_values.append
    for target in *range(99_999, 99_991, -1), 0, 100_000:
        chain.seek_to(target)
    assert min(steps_done for steps_done in progress_values if steps_done > 0) >= 100_000 - 16
    assert len(chain._checkpoints) < 15


@given(st.lists(st.tuples(st.integers(0, 200), st.none() | st.integers(0, 2)), max_size=8))
def test_choose_topic_discards_later_choices_and_history(actions):
    problem = load(SLIDES, draw="sample")
    plotted_steps = range(0, 221, 11)
    chain = Chain(problem, {}, plotted_steps)
    chosen_topics = {}
    for step_index, topic in actions:
        chain.seek_to(step_index)
        if topic is not None:
            chain.choose_topic(step_index, topic)
            chosen_topics = {index: k for index, k in chosen_topics.items() if index < step_index}
            chosen_topics[step_index] = topic
        chain.take_step()
    chain.seek_to(220)

    expected_chain = Chain(problem, chosen_topics, plotted_steps)
    expected_chain.advance_to(220)
    assert chain.state.z.tolist() == expected_chain.state.z.tolist()
    assert chain.log_joint_history == expected_chain.log_joint_history


@pytest.mark.parametrize(
    ("module", "function_name"), [(runner, "resample_tokens"), (sampler, "compute_weights")]
)
def test_interrupt_during_step_leaves_consistent_state(monkeypatch, module, function_name):
    problem = make_large_problem()
    chain = Chain(problem)
    chain.advance_to(50)
    original_function = getattr(module, function_name)

    def call_then_interrupt(*args, **kwargs):
        original_function(*args, **kwargs)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, function_name, call_then_interrupt)
        chain.advance_to(400)
        chain.take_step()
    assert_counts_match_z(chain)
    assert chain.state.z.tolist() == run_untraced(
        problem, chain.steps_done, use_compiled_kernel=False
    )
