"""The verdict on a log: a correct sampler is never accused, and a faulty one never passes."""

import json
from collections import Counter
from dataclasses import replace
from itertools import product

import pytest

from lda_trace import InputError, Problem, check, trace
from tests.checking.diagnosis import programs, random_logs
from tests.checking.diagnosis.helpers import DIAGNOSTIC, LOGS, TWELVE_TOKENS
from tests.checking.diagnosis.programs import (
    COUNT_NAMES,
    DOCUMENTS,
    ORDERS,
    PRINTERS,
    format_numbers,
    generate_output,
    generate_steps,
)
from tests.checking.diagnosis.random_logs import generate_case, generate_log
from tests.checking.diagnosis.samplers import generate_records
from tests.support import SLIDES


@pytest.fixture
def get_exit_status(check_text):
    """A function that returns the exit status of `check` for a random case and its log."""

    def check_case(case, text):
        try:
            result = check_text(text, Problem(**case.build_problem_keys()))
        except InputError as error:
            assert "cannot be determined" in str(error) or "--count-from 0" in str(error), case
            return 2
        return 0 if result.ok else 1

    return check_case


@pytest.mark.parametrize(("start", "order"), list(product(random_logs.STARTS, random_logs.ORDERS)))
def test_correct_sampler_is_never_accused(get_exit_status, start, order):
    status_counts = Counter()
    first_seed = 100 * (
        random_logs.STARTS.index(start) * len(random_logs.ORDERS) + random_logs.ORDERS.index(order)
    )
    for seed in range(first_seed, first_seed + 20):
        case = replace(generate_case(seed), start=start, order=order)
        status = get_exit_status(case, generate_log(case)[0])
        assert status != 1, case
        status_counts[status] += 1
    assert status_counts[0] > 2 * status_counts[2]


@pytest.mark.parametrize("bug", random_logs.BUGS)
def test_planted_bug_is_detected(get_exit_status, bug):
    documents = [text.split() for text in DOCUMENTS]
    for seed, order in enumerate(["document", "matrix"]):
        case = replace(
            generate_case(seed),
            documents=documents,
            assignments=[[0] * len(words) for words in documents],
            has_assignments=False,
            topic_count=3,
            alpha=0.613,
            beta=0.271,
            start="random",
            order=order,
            log_format="printed",
            step_count=92,
        )
        assert get_exit_status(case, generate_log(case, bug)[0]) == 1, case


@pytest.mark.parametrize("printer", PRINTERS)
def test_correct_sampler_passes_in_every_print_format_and_order(check_text, printer):
    for seed, order in enumerate(ORDERS):
        result = check_text(generate_output(printer, order=order, seed=seed))
        assert (result.ok, result.steps, result.where) == (True, 460, []), order


@pytest.mark.parametrize(
    ("name", "where", "mistakes"),
    [
        *(
            (name, [], [])
            for name in (
                *("permuted.jsonl", "random-scan.jsonl", "matrix-order.jsonl", "own-start.jsonl"),
                *("running-sums.jsonl", "timing-line.jsonl", "float32-rounded.jsonl"),
                *("percent.jsonl", "java-matrix-order.txt", "r-with-tables.txt"),
                "js-running-sums.txt",
            )
        ),
        ("beta-is-one.jsonl", ["formula"], ["wrong-beta"]),
        ("d-for-v.txt", ["formula"], ["wrong-denominator"]),
        ("two-bugs.jsonl", ["formula", *COUNT_NAMES], ["not-removed", "k-for-v"]),
        ("z-by-word.jsonl", ["z"], ["z-by-word"]),
        ("z-not-stored.jsonl", ["z"], ["z-not-stored"]),
        ("counts-once-a-sweep.jsonl", COUNT_NAMES, ["counts-once-a-sweep"]),
        ("first-topic-not-removed.jsonl", COUNT_NAMES, ["first-topic-not-removed"]),
        ("repeats-ignored.txt", ["loop"], ["repeats-ignored"]),
        ("whole-cells.jsonl", ["loop", "draw"], ["no-such-topic"]),
        ("draw-off-by-one.jsonl", ["draw"], ["ignores-weights"]),
        ("never-last-topic.jsonl", ["draw"], ["ignores-weights"]),
        ("no-running-sum.jsonl", ["draw"], ["ignores-weights"]),
    ],
)
def test_stored_log_gets_expected_diagnosis(name, where, mistakes):
    is_sorted = name.startswith(("random-scan", "z-not-stored", "counts-once"))
    problem = LOGS / ("twelve-tokens-sorted.yaml" if is_sorted else "twelve-tokens.yaml")
    result = check(DIAGNOSTIC if name.endswith(".txt") else problem, LOGS / name)
    assert (result.ok, result.where, result.mistakes) == (not where, where, mistakes)
    assert ("── Right" in result.render()) == result.ok


def test_columns_that_fit_a_correct_sampler_are_preferred(check_text):
    """The first number of this line could also be the topic."""
    problem = Problem(["c a c d", "d b"], 4, alpha=0.1, beta=0.01)
    assert check_text("0.000 0.025 0.025 0.545 3\n", problem).ok


def test_log_that_fits_a_mistake_and_a_correct_sampler_is_undetermined():
    problem = Problem(["a a", "a"], 2, alpha=1, beta=1, assignments=[[1, 2], [2]])
    # With V = 1 a weight is n_dk + 1, so 1 : 2 is correct. `not-removed` gives 2 : 2, and so does
    # a correct sampler that visits the second document first.
    records = [{"weights": [2 / 3, 2 / 3], "new_topic": 1}]
    with pytest.raises(InputError, match=r"cannot be determined.*not-removed"):
        check(problem, records)


@pytest.mark.parametrize(
    "problem_keys, run_options, sweeps",
    [
        ({"documents": ["c", "c", "a c d"], "topics": 9, "visit": ["B", "A"]}, {}, 1),
        ({"documents": ["d", "d"], "topics": 12, "beta": 0.01, "visit": "A"}, {}, 25),
        (
            {"documents": ["d", "a", "a a"], "topics": 8, "assignments": [[3], [7], [8, 3]]},
            {"visit": ["B", "D", "A", "C"], "random_start": True},
            25,
        ),
    ],
)
def test_correct_log_with_ambiguous_counts_is_undetermined(problem_keys, run_options, sweeps):
    problem = Problem(**{"alpha": 1, "beta": 1} | problem_keys)
    records = [
        (step.weights, step.new_topic)
        for step in trace(problem, seed=93, sweeps=sweeps, **run_options)
    ]
    with pytest.raises(InputError, match="too many sets of counts"):
        check(problem, records)


def test_optimized_priors_are_undetermined(run_cli):
    with pytest.raises(InputError, match=r"line 24: .*priors appear to change after sweep 1:"):
        check(DIAGNOSTIC, LOGS / "learned-priors.txt")
    run_cli("check diagnostic.yaml -", input=(LOGS / "learned-priors.txt").read_text(), status=2)


@pytest.mark.parametrize("order", ["by document", "shuffled"])
def test_prior_that_changes_after_burn_in_is_undetermined(check_text, monkeypatch, order):
    lines = []
    for weights, topic in generate_steps(order=order, sweeps=5):
        lines.append(f"{weights} {topic}\n")
        if len(lines) == 3 * 23:
            monkeypatch.setattr(programs, "ALPHA", 0.4871)
    with pytest.raises(InputError, match="priors appear to change after sweep 3"):
        check_text("".join(lines))


def test_weights_with_one_digit_are_undetermined(check_text):
    log = "".join(f"{format_numbers(p, '.1f')} {topic}\n" for p, topic in generate_steps(sweeps=1))
    with pytest.raises(InputError, match="two significant digits"):
        check_text(log)


def test_zero_weights_are_undetermined_throughout_and_wrong_in_one_step(check_text):
    lines = generate_output().splitlines(keepends=True)
    zero_lines = [f"[0.0, 0.0, 0.0] {line[-2:]}" for line in lines]
    with pytest.raises(InputError, match="integer division"):
        check_text("".join(zero_lines))
    assert check_text("".join([*lines[:50], zero_lines[50], *lines[51:]])).first_wrong_step == 51


def test_correct_log_with_irregular_priors_rules_out_every_mistake():
    for seed in range(30):
        records = generate_records(TWELVE_TOKENS, decimal_places=3, sweeps=20, seed=seed)
        result = check(Problem(**TWELVE_TOKENS), records)
        assert result.ok and result.not_ruled_out == []


def test_pass_on_slides_lists_mistakes_not_ruled_out():
    result = check(SLIDES, trace(SLIDES))
    assert result.not_ruled_out == ["bare-v", "priors-swapped", "argmax", "ignores-weights"]
    assert "lda-trace example diagnostic" in result.render()


def test_short_log_does_not_get_full_pass_title(run_cli):
    text = run_cli("check diagnostic.yaml -", input=generate_output(sweeps=1)).stdout
    assert "── The weights are right" in text and "draws were not checked" in text
    record = json.loads(
        run_cli("check diagnostic.yaml - --format json", input=generate_output()).stdout
    )
    assert record["where"] == record["not_ruled_out"] == [] and record["ok"] is True


@pytest.mark.parametrize(
    "problem",
    [
        Problem(["e c"], 5, alpha="0.01", beta="1/3", assignments=[[5, 4]]),
        Problem(["d a"], 3, alpha=1, beta="5/2", assignments=[[1, 2]], draw={"topics": "2 1 1 1"}),
        Problem(["b", "c b b"], 2, alpha="1e-12 2.5", beta=2.5, assignments=["2", "1 1 1"]),
    ],
)
def test_correct_steps_are_not_accused_under_another_encoding(problem):
    """With topics read from 0, or as running sums, these logs would be wrong much earlier."""
    steps = trace(problem, sweeps=2)
    records = [{"weights": list(step.probabilities), "new_topic": step.new_topic} for step in steps]
    records[-1]["weights"][0] *= 1.7
    assert check(problem, records, same_draws=True).first_wrong_step == len(records)
