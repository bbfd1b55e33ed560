"""The `visit` key and unassigned (`?`) tokens, in every command, against the reference model."""

import json
from dataclasses import asdict
from string import ascii_uppercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lda_trace import InputError, Problem, check, load, trace
from lda_trace.model.chain import Chain
from tests.reference import ReferenceModel
from tests.support import SLIDES, make_base_problem, make_large_problem, problem_configs


@st.composite
def generate_exercise(draw):
    """Return a reference model with some `?` tokens, its visited tokens, and the same problem."""
    config = draw(problem_configs())
    config["assignments"] = [
        [draw(st.sampled_from([k, k, "?"])) for k in row] for row in config["assignments"]
    ]
    model = ReferenceModel(**config)
    tokens = range(len(model.initial_z))
    visit = draw(st.none() | st.lists(st.sampled_from(tokens), min_size=1, max_size=5))
    if visit is not None:
        return model, visit, Problem(**config, visit=[ascii_uppercase[token] for token in visit])
    unassigned_tokens = [token for token in tokens if model.initial_z[token] is None]
    return model, unassigned_tokens or list(tokens), Problem(**config, visit=None)


def flatten_assignments(assignments):
    """Return rows of topics that count from 1 as one list of topics that count from 0."""
    return [None if topic is None else topic - 1 for row in assignments for topic in row]


def apply_draws(initial_z, visit, new_topics):
    """Return z after steps along `visit` that drew `new_topics`, which count from 1."""
    z = list(initial_z)
    for step_index, topic in enumerate(new_topics):
        z[visit[step_index % len(visit)]] = topic - 1
    return z


# Random exercises


@given(generate_exercise())
def test_traced_steps_match_reference(exercise):
    model, visit, problem = exercise
    steps = list(trace(problem, sweeps=2))
    assert [step.new_topic for step in steps] == model.simulate_draws(2 * len(visit), visit=visit)
    z = list(model.initial_z)
    for step, token in zip(steps, visit * 2, strict=True):
        assert step.token == ascii_uppercase[token]
        assert step.old_topic == (None if z[token] is None else z[token] + 1)
        assert step.probabilities == pytest.approx(model.compute_conditional(z, token), rel=1e-9)
        z[token] = step.new_topic - 1


@given(exercise=generate_exercise(), draw=st.sampled_from(["sample", "argmax"]))
def test_untraced_steps_and_seeking_match_reference(use_compiled_kernel, exercise, draw):
    model, visit, problem = exercise
    new_topics = model.simulate_draws(3 * len(visit), argmax=draw == "argmax", visit=visit)
    chain = Chain(problem.replace(draw=draw))
    if use_compiled_kernel:
        chain.kernel.compile_if_faster(10**12)
    for target in len(new_topics), 0, 1, len(new_topics):
        chain.seek_to(target)
        z = flatten_assignments(problem.labels.iter_assignment_rows(chain.state.z))
        assert z == apply_draws(model.initial_z, visit, new_topics[:target])
        assert chain.state.topic_total.tolist() == [z.count(k) for k in range(model.topics)]


@settings(max_examples=40)
@given(exercise=generate_exercise(), data=st.data())
def test_state_saved_in_step_mode_resumes_chain(run_cli, working_directory, exercise, data):
    _, visit, problem = exercise
    all_steps = list(trace(problem, sweeps=3))
    steps_done = data.draw(st.integers(1, 2 * len(visit)))
    trace(problem, sweeps=0, save="p.yaml", force=True)
    keystrokes = "\n" * (problem.topics + 3) + "n\n" * (steps_done - 1)
    run_cli("run p.yaml --sweeps 2 --step --save s.yaml --force", input=keystrokes)
    assert list(trace("s.yaml")) == all_steps[steps_done : steps_done + len(visit)]


@settings(max_examples=40)
@given(generate_exercise())
def test_check_accepts_reference_steps_and_rejects_altered_weight(tmp_path, exercise):
    model, visit, problem = exercise
    new_topics = model.simulate_draws(2 * len(visit), visit=visit)
    z = list(model.initial_z)
    records = []
    for token, new_topic in zip(visit * 2, new_topics, strict=True):
        weights = list(map(float, model.compute_conditional(z, token)))
        records.append({"weights": weights, "new_topic": new_topic})
        z[token] = new_topic - 1
    assert check(problem, records, same_draws=True).ok
    trace(problem, sweeps=2, export=tmp_path / "a.jsonl", force=True)
    assert check(problem, tmp_path / "a.jsonl").ok

    last_weights = records[-1]["weights"]
    if len(last_weights) > 1 and min(last_weights) > 0.01:
        last_weights[0] *= 1.7
        result = check(problem, records, same_draws=True)
        assert result.first_wrong_step == len(records)
        assert "is wrong" in result.render()


@settings(max_examples=25)
@given(generate_exercise(), st.sampled_from(["lists", "tables"]), st.booleans())
def test_every_format_has_section_for_each_visited_token(exercise, view, worksheet):
    _, visit, problem = exercise
    steps = trace(problem, sweeps=2, view=view, worksheet=worksheet)
    expected_letters = [ascii_uppercase[token] for token in visit * 2]
    for output_format in "terminal", "markdown", "html", "beamer":
        _, *sections = steps.render(output_format).split("Sampling Token ")
        assert [section[0] for section in sections] == expected_letters


# The visit key


@pytest.mark.parametrize("seed", range(5))
def test_single_token_visit_uses_initial_assignments(seed):
    problem = Problem(
        ["kite wind soup", "wind soup"], 2, alpha=1, beta=1, assignments=["1 2 1", "1 2"]
    )
    [step] = trace(problem, visit="B", seed=seed)
    assert (step.doc_topic, step.topic_total) == ((2, 0), (3, 1))
    assert step.probabilities == pytest.approx((0.8, 0.2))


@pytest.mark.parametrize(
    "visit_text", ["[H, C-E]", "h c-e", "H, C – E", "[3:1, 1:3-2:1]", "\n- H\n- 1:3-4\n- E"]
)
def test_visit_accepts_each_syntax(working_directory, visit_text):
    (working_directory / "p.yaml").write_text(f"{SLIDES.read_text()}visit: {visit_text}\n")
    assert [step.token for step in trace("p.yaml")] == list("HCDE")
    assert [step.token for step in trace("p.yaml", count_from=0)] == list("HCDE")


def test_visit_option_is_repeatable_and_overrides_key(run_cli, working_directory):
    (working_directory / "p.yaml").write_text(f"{SLIDES.read_text()}visit: Z\n")
    output = run_cli("run p.yaml --visit K --visit A-B --format json").stdout
    start_record, *step_records, _ = map(json.loads, output.splitlines())
    assert [record["token"] for record in step_records] == list("KAB")
    assert start_record["visit"] == ["K", "A-B"]


def test_changed_visit_starts_new_chain_from_saved_state(working_directory):
    trace(SLIDES, draw="sample", sweeps=2, visit="A-D", save="s.yaml")
    assignments = load("s.yaml").assignments
    assert trace("s.yaml", visit=["A-B", "C-D"])[0].step == 9

    saved_text = (working_directory / "s.yaml").read_text()
    (working_directory / "edited.yaml").write_text(saved_text.replace("A-D", "E-G"))
    for path, visit_option, visit in ("s.yaml", "all", None), ("edited.yaml", None, "E-G"):
        expected_steps = trace(SLIDES, draw="sample", assignments=assignments, visit=visit)
        assert list(trace(path, visit=visit_option)) == list(expected_steps)


def test_save_refuses_to_overwrite_chain_with_other_visit(run_cli, get_cli_error):
    run_cli("run river.yaml --visit A-C --save s.yaml")
    run_cli("run s.yaml --save s.yaml")
    assert load("s.yaml").steps_done == 6
    assert "other settings" in get_cli_error("run river.yaml --sweeps 9 --save s.yaml")


def test_filtered_step_summarizes_untraced_steps(run_cli):
    summary = "Before this, 7 steps not shown gave new topics to A, B, D, E and F."
    for options in "", "--worksheet", "--step":
        assert summary in run_cli(f"run slides.yaml --token H {options}").stdout
    assert summary in trace(SLIDES, token="H")[0]._repr_mimebundle_()["text/plain"]
    assert "Before this" not in run_cli("run slides.yaml --visit H").stdout
    output = run_cli("run slides.yaml --token B --token D").stdout
    assert "Before this" not in output.split("Token D")[1]


def test_short_visit_of_large_corpus_is_traced():
    problem = Problem([f"w{doc % 50} " * 20 for doc in range(600)], 3)
    assert trace(problem, visit="3:17").render().count("Sampling Token 3:17") == 1


def test_untraced_step_summary_counts_many_moved_tokens():
    problem = make_large_problem()
    moved_count = sum(step.old_topic != step.new_topic for step in trace(problem, doc=1))
    assert f"gave new topics to {moved_count} tokens" in trace(problem, token="2:1").render()


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("run slides.yaml --visit Z", 'no token "Z"'),
        ("run slides.yaml --visit H --token A", "visits only H"),
        ("posterior slides.yaml --visit H", "--visit all"),
        ("run exam.yaml --save s.gz", "cannot hold"),
    ],
)
def test_commands_reject_unusable_visit(get_cli_error, command, expected_message):
    assert expected_message in get_cli_error(command)


def test_check_rejects_answer_for_unvisited_token():
    with pytest.raises(InputError, match="token H comes next"):
        check(load(SLIDES, visit="H"), [{"token": "A", "weights": [1, 2, 3]}])


# Unassigned tokens


def test_unassigned_token_is_excluded_from_counts_and_estimates():
    steps = trace(make_base_problem(assignments=["? 1", "2 ?"], visit="A"))
    assert steps[0].topic_total == (1, 1)
    assert "nothing to take out" in steps.render()
    assert "log p" not in steps.render()
    final_state = steps.end()
    assert final_state.assignments[1] == [2, None]
    assert final_state.log_joint is None
    assert final_state.theta[1] == pytest.approx([1 / 3, 2 / 3])

    all_unassigned = make_base_problem(assignments="?")
    assert asdict(trace(all_unassigned)[0])["topic_total"] == (0, 0)
    assert "after step 4" in trace(all_unassigned, sweeps=3).render()


@pytest.mark.parametrize(
    "row", ["[1, ?, 2]", "1 ? 2", "1, ?, 2", "[1 ? 2]", '[1, "?", 2]', "[1,?,2]"]
)
@pytest.mark.parametrize("template", ["[{}]", "\n  - {}", "{}"])
def test_question_mark_is_parsed_in_each_syntax(working_directory, template, row):
    for row_text, expected_row in (row, [1, None, 2]), (row.replace("1", "?"), [None, None, 2]):
        text = f"topics: 2\ndocuments: [why? a ?]\nassignments: {template.format(row_text)}\n"
        (working_directory / "p.yaml").write_text(text)
        problem = load("p.yaml")
        assert problem.documents == [["why?", "a", "?"]]
        assert problem.assignments == [expected_row]


def test_yaml_explicit_key_indicator_is_not_parsed_as_unassigned(working_directory):
    """YAML writes a very long key as `? key`."""
    word = "long?" * 40
    trace(Problem([[word]], 2, word_topic_counts={word: [1, 2]}), sweeps=0, save="s.yaml")
    assert "  ? " in (working_directory / "s.yaml").read_text()
    assert trace("s.yaml")[0].word_topic == (1, 2)


def test_check_explains_removal_of_unassigned_token():
    problem = make_base_problem(
        assignments=["? 1", "1 2"], word_topic_counts={"a": [3, 2], "b": [4, 0], "c": [0, 5]}
    )
    weights_after_removal = [(0 + 1) * (2 + 1) / (6 + 3), (0 + 1) * (2 + 1) / (7 + 3)]
    result = check(problem, [(weights_after_removal, 1)])
    assert "already leave it out" in " ".join(result.render().split())
    assert not result.mistakes
